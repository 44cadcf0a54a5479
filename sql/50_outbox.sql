-- The names of the letters that the tables store. Views, so that reading them needs no grant.
CREATE VIEW notify_ext.status_name (letter, name, position) AS
VALUES ('p'::"char", 'PENDING', 1), ('b', 'PUBLISHED', 2), ('g', 'SENDING', 3),
       ('s', 'SENT', 4), ('k', 'SKIPPED', 5), ('d', 'DEAD', 6);

CREATE VIEW notify_ext.reason_name (letter, name) AS
VALUES ('o'::"char", 'OPTED_OUT'), ('r', 'RATE_LIMITED'), ('n', 'NO_TOKEN'),
       ('e', 'EXPIRED'), ('c', 'CANCELLED'), ('g', 'DIGESTED');

-- A branch for each finished status, so that asking for any other never reads the history.
CREATE VIEW notify_ext.state AS
SELECT id, (CASE state WHEN 'p' THEN 'PENDING' WHEN 'b' THEN 'PUBLISHED' ELSE 'SENDING' END)
               COLLATE notify_ext.any_case AS status,
       NULL::"char" AS reason, attempts, due_at, published_at, sent_at, NULL::timestamptz AS finished_at, reached, trouble
FROM notify_ext.work
UNION ALL
SELECT id, 'SENT' COLLATE notify_ext.any_case, reason, attempts, NULL, published_at, sent_at, finished_at, reached, trouble
FROM notify_ext.outcome WHERE status = 's'
UNION ALL
SELECT id, 'SKIPPED' COLLATE notify_ext.any_case, reason, attempts, NULL, published_at, sent_at, finished_at, reached, trouble
FROM notify_ext.outcome WHERE status = 'k'
UNION ALL
SELECT id, 'DEAD' COLLATE notify_ext.any_case, reason, attempts, NULL, published_at, sent_at, finished_at, reached, trouble
FROM notify_ext.outcome WHERE status = 'd';

CREATE VIEW notify_outbox AS
SELECT m.id, m.user_id, c.name COLLATE notify_ext.any_case AS category, m.event_key, m.title, m.body, m.data,
       s.status, r.name AS reason, s.attempts, s.trouble::json ->> 'error' AS last_error,
       m.created_at, s.published_at, s.sent_at, coalesce(s.due_at, m.due_at) AS due_at, m.expires_at, s.finished_at,
       m.silent, m.options::jsonb, nullif(m.campaign, '') AS campaign, m.template, m.vars, m.thread
FROM notify_ext.message m
JOIN notify_ext.state s ON s.id = m.id
LEFT JOIN notify_ext.category c ON c.id = m.category_id
LEFT JOIN notify_ext.reason_name r ON r.letter = s.reason;

CREATE VIEW notify_dead AS SELECT * FROM notify_outbox WHERE status = 'DEAD';

-- Every finished row there has ever been, counted.
CREATE VIEW notify_ext.finished AS
SELECT campaign COLLATE "default" AS campaign, category_id, status, reason, count, first_at, last_at
FROM notify_ext.tally_total
UNION ALL
SELECT campaign COLLATE "default", category_id, status, reason, count, finished_at, finished_at FROM notify_ext.tally;

-- The table keeps the pages that a backlog once took. The condition lets a scan go by the index
-- when they are mostly empty.
CREATE VIEW notify_ext.live AS SELECT category_id, campaign, state, due_at FROM notify_ext.work WHERE id > 0;

-- Plain counts take a third less time than grouping by state.
CREATE VIEW notify_status AS
SELECT n.name COLLATE notify_ext.any_case AS status, coalesce(counted.count, 0) AS count
FROM notify_ext.status_name n
LEFT JOIN (SELECT unfinished.*
           FROM (SELECT count(*) AS total, count(*) FILTER (WHERE state = 'b') AS published,
                        count(*) FILTER (WHERE state = 'g') AS sending
                 FROM notify_ext.live) live,
                LATERAL (VALUES ('p'::"char", total - published - sending), ('b', published), ('g', sending))
                    unfinished (state, count)
           UNION ALL
           SELECT status, sum(count)::bigint FROM notify_ext.finished GROUP BY status) counted
       ON counted.state = n.letter
ORDER BY n.position;

GRANT SELECT ON notify_outbox, notify_dead TO notify_admin;
GRANT SELECT ON notify_status TO notify_monitor, notify_admin;
