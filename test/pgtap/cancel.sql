\ir helpers.psql
SELECT no_plan();
SET client_min_messages = error;
SELECT notify_define_category('news', NULL);
SELECT notify_record(1, 'news', 'meeting', 'At ten', send_at => now() + '1 day'), notify_record(2, 'news', 'meeting', 'Other');

SELECT is(notify_cancel(1, 'Meeting'), false, 'an unknown key is false');
SELECT is(notify_cancel(3, 'meeting'), false, 'an unknown user is false');
SELECT is(notify_cancel(NULL, 'meeting'), false, 'a NULL user is false');
SELECT refuses('SELECT notify_cancel(1, NULL)', '22004', 'event_key %', 'a NULL key is a mistake');

SELECT is(notify_cancel(1, 'meeting'), true, 'an unfinished notification is cancelled');
SELECT gives('SELECT user_id, status, reason FROM notify_outbox ORDER BY id', '(1,SKIPPED,CANCELLED) (2,PENDING,)',
             'for that user alone');
SELECT is(notify_cancel(1, 'meeting'), false, 'only once');

SELECT isnt(notify_record(1, 'news', 'meeting', 'At noon'), NULL, 'its key is free again');
SELECT is(notify_record(1, 'news', 'meeting', 'At one'), NULL, 'for one notification');
SELECT is(notify_cancel(1, 'meeting'), true, 'which can be cancelled in turn');
SELECT gives('SELECT * FROM notify_status WHERE count > 0', '(PENDING,1) (SKIPPED,2)', 'each is counted');

SELECT notify_record(1, 'news', 'dead'), notify_record(1, 'news', noise(100000), 'Long');
SELECT is(notify_cancel(1, 'dead'), false, 'a finished notification is not cancelled');
SELECT is(notify_record(1, 'news', 'dead', 'Title'), NULL, 'and keeps its key');
SELECT is(notify_cancel(1, noise(100000)), true, 'a long key can be cancelled');

SAVEPOINT before;
SELECT notify_cancel(2, 'meeting');
ROLLBACK TO before;
SELECT gives($$SELECT status FROM notify_outbox WHERE user_id = '2'$$, '(PENDING)', 'a rollback undoes a cancel');
SELECT is(notify_record(2, 'news', 'meeting', 'Other'), NULL, 'and the key is held again');

SELECT is(count(*), 100::bigint, 'one statement can reschedule over and over')
FROM generate_series(1, 100) n
WHERE CASE WHEN notify_cancel(2, 'meeting') THEN notify_record(2, 'news', 'meeting', n::text) IS NOT NULL END;
SELECT gives($$SELECT title FROM notify_outbox WHERE status = 'PENDING'$$, '(100)', 'and only the last is left');

SELECT finish();
