-- src/extension/queue/rows.h mirrors most of these column for column.
--
-- Text is indexed by its bytes (text_pattern_ops): it is fast, and no change of locale can corrupt it.
-- There are no foreign keys, as their checks take locks that recording must never wait for.

-- Not dumped, so a restored database has a new id while its categories carry the old one.
CREATE TABLE notify_ext.installation (id uuid PRIMARY KEY);
INSERT INTO notify_ext.installation VALUES (gen_random_uuid());

CREATE SEQUENCE notify_ext.category_id AS integer;
CREATE TABLE notify_ext.category (
    id           integer PRIMARY KEY,
    name         text NOT NULL,
    folded_name  text NOT NULL,
    daily_cap    integer,
    lane         text NOT NULL,
    switch_id    integer,
    on_cap       text NOT NULL,
    consent      text NOT NULL,
    ttl          interval NOT NULL,
    keep         interval NOT NULL,
    dedupe_for   interval,
    quiet        text NOT NULL,
    digest       interval,
    inbox        boolean NOT NULL,
    installation uuid NOT NULL
);
CREATE UNIQUE INDEX category_by_name ON notify_ext.category (folded_name text_pattern_ops);

-- What was recorded. Delivery never changes it; its state is a row of work or else of outcome.
CREATE SEQUENCE notify_ext.message_id;
CREATE TABLE notify_ext.message (
    id          bigint PRIMARY KEY,
    created_at  timestamptz NOT NULL,
    due_at      timestamptz NOT NULL,
    expires_at  timestamptz,
    category_id integer NOT NULL,
    silent      boolean NOT NULL,
    key_digest  uuid,           -- of event_key, which may be of any length; NULL once the key is free
    user_id     text NOT NULL,
    event_key   text,           -- NULL, like the content, once retention has been
    campaign    text NOT NULL,  -- empty: none
    title       text,
    body        text,
    data        jsonb,
    options     text,           -- compact JSON
    template    text,
    vars        jsonb,
    thread      text
) WITH (toast_tuple_target = 8160,  -- compressing the largest push would cost several times its recording
        autovacuum_vacuum_scale_factor = 0.05, autovacuum_vacuum_insert_scale_factor = 0.05);
CREATE UNIQUE INDEX message_by_event ON notify_ext.message (user_id text_pattern_ops, key_digest);

-- A message whose key an open transaction held, waiting to learn whether that one commits.
CREATE TABLE notify_ext.standby (LIKE notify_ext.message, PRIMARY KEY (id))
    WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000);
CREATE INDEX standby_by_event ON notify_ext.standby (user_id text_pattern_ops, key_digest);

-- One narrow row for each unfinished message. No index holds its state and a page has room for two
-- more versions of each row, so that publishing, claiming and renewing a lease touch no index.
-- Truncating empty pages would take a lock that stops recording.
CREATE TABLE notify_ext.work (
    id           bigint PRIMARY KEY,
    due_at       timestamptz NOT NULL,
    category_id  integer NOT NULL,
    user_hash    integer NOT NULL,
    version      integer NOT NULL,
    attempts     integer NOT NULL,
    state        "char" NOT NULL,   -- p PENDING, b PUBLISHED, g SENDING
    deferred_by  "char" NOT NULL,   -- what last moved due_at: r retry, q quiet hours, c cap, g digest
    sliced       boolean NOT NULL,  -- the claim left devices for another
    campaign     text NOT NULL,
    held_since   timestamptz,       -- the lease counts from here
    first_due_at timestamptz,       -- due_at before a retry moved it
    published_at timestamptz,
    charged_at   timestamptz,       -- when it took its place under the caps
    sent_at      timestamptz,
    digest_count integer,           -- set if it carries a digest
    reached      bigint[],          -- ids of the devices that accepted it
    trouble      text               -- JSON: failed devices, retries used, last error
) WITH (fillfactor = 36, vacuum_truncate = off, autovacuum_vacuum_cost_delay = 0,
        autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_threshold = 10000);
CREATE INDEX work_queue ON notify_ext.work (category_id, campaign text_pattern_ops, due_at, id);

CREATE TABLE notify_ext.outcome (
    id           bigint PRIMARY KEY,
    finished_at  timestamptz NOT NULL,
    category_id  integer NOT NULL,
    version      integer NOT NULL,
    attempts     integer NOT NULL,
    status       "char" NOT NULL,  -- s SENT, k SKIPPED, d DEAD
    reason       "char" NOT NULL,  -- see the view reason_name
    published_at timestamptz,
    charged_at   timestamptz,
    sent_at      timestamptz,
    digest_count integer,
    reached      bigint[],
    trouble      text
) WITH (autovacuum_vacuum_scale_factor = 0.05, autovacuum_vacuum_insert_scale_factor = 0.05);
CREATE INDEX outcome_by_age ON notify_ext.outcome (status, category_id, finished_at);

-- Messages that retention has emptied, and will delete when dedupe_for has passed.
CREATE TABLE notify_ext.remnant (
    id          bigint PRIMARY KEY,
    created_at  timestamptz NOT NULL,
    category_id integer NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0.05);
CREATE INDEX remnant_by_age ON notify_ext.remnant (category_id, created_at);

-- How far upkeep has looked for the old keys of a category that has gained a dedupe_for.
CREATE TABLE notify_ext.key_search (category_id integer PRIMARY KEY, after_id bigint NOT NULL);

-- Counts of finished rows. Transactions only append here, so none waits for another, and upkeep
-- folds the rows into the two tables that follow.
CREATE TABLE notify_ext.tally (
    finished_at  timestamptz NOT NULL,
    count        bigint NOT NULL,
    delay_sum_us bigint NOT NULL,
    delay_max_us bigint NOT NULL,
    category_id  integer NOT NULL,
    status       "char" NOT NULL,
    reason       "char" NOT NULL,
    campaign     text NOT NULL
) WITH (vacuum_truncate = off, autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000);
ALTER TABLE notify_ext.tally REPLICA IDENTITY FULL;

CREATE TABLE notify_ext.tally_hour (
    hour         timestamptz,
    category_id  integer,
    status       "char",
    reason       "char",
    count        bigint NOT NULL,
    delay_sum_us numeric NOT NULL,
    delay_max_us bigint NOT NULL,
    PRIMARY KEY (hour, category_id, status, reason)
) WITH (fillfactor = 80);

CREATE TABLE notify_ext.tally_total (
    campaign    text COLLATE "C",
    category_id integer,
    status      "char",
    reason      "char",
    count       bigint NOT NULL,
    first_at    timestamptz NOT NULL,
    last_at     timestamptz NOT NULL,
    PRIMARY KEY (campaign, category_id, status, reason)
) WITH (fillfactor = 50);

CREATE TABLE notify_ext.device (
    refreshed_at timestamptz NOT NULL,
    user_id      text NOT NULL,
    token        text NOT NULL,
    platform     text NOT NULL,
    kind         text NOT NULL,
    project      text
) WITH (autovacuum_vacuum_scale_factor = 0.05);
CREATE UNIQUE INDEX device_key ON notify_ext.device (token text_pattern_ops);
CREATE INDEX device_by_user ON notify_ext.device (user_id text_pattern_ops);
CREATE INDEX device_by_age ON notify_ext.device (refreshed_at);
ALTER TABLE notify_ext.device REPLICA IDENTITY USING INDEX device_key;

CREATE TABLE notify_ext.preference (
    changed_at  timestamptz NOT NULL,
    category_id integer NOT NULL,
    enabled     boolean NOT NULL,
    user_id     text NOT NULL
);
CREATE UNIQUE INDEX preference_key ON notify_ext.preference (user_id text_pattern_ops, category_id);
ALTER TABLE notify_ext.preference REPLICA IDENTITY USING INDEX preference_key;

CREATE TABLE notify_ext.profile (
    user_id     text NOT NULL,
    time_zone   text,
    locale      text,
    quiet_from  time,
    quiet_until time
);
CREATE UNIQUE INDEX profile_key ON notify_ext.profile (user_id text_pattern_ops);
ALTER TABLE notify_ext.profile REPLICA IDENTITY USING INDEX profile_key;

-- How much of a cap a user has used. Each new period reuses the row.
CREATE TABLE notify_ext.usage (
    opened_at timestamptz NOT NULL,
    closes_at timestamptz NOT NULL,
    first_day date NOT NULL,
    scope     integer NOT NULL,  -- a category's id; 0 the daily cap across categories, -1 the weekly
    used      integer NOT NULL,
    user_id   text NOT NULL
) WITH (fillfactor = 70);
CREATE UNIQUE INDEX usage_key ON notify_ext.usage (user_id text_pattern_ops, scope);
ALTER TABLE notify_ext.usage REPLICA IDENTITY USING INDEX usage_key;

CREATE TABLE notify_ext.template (
    folded_name text NOT NULL,
    locale      text NOT NULL,
    name        text NOT NULL,
    title       text,
    body        text
);
CREATE UNIQUE INDEX template_key ON notify_ext.template (folded_name text_pattern_ops, locale text_pattern_ops);
ALTER TABLE notify_ext.template REPLICA IDENTITY USING INDEX template_key;

-- A digest that is still gathering.
CREATE TABLE notify_ext.digest_window (
    closes_at   timestamptz NOT NULL,
    category_id integer NOT NULL,
    thread      uuid NOT NULL,  -- a digest of the text
    user_id     text NOT NULL
) WITH (fillfactor = 70, autovacuum_vacuum_scale_factor = 0.05);
CREATE UNIQUE INDEX digest_window_key ON notify_ext.digest_window (user_id text_pattern_ops, category_id, thread);
CREATE INDEX digest_window_by_age ON notify_ext.digest_window (closes_at);
ALTER TABLE notify_ext.digest_window REPLICA IDENTITY USING INDEX digest_window_key;

-- An unfinished message that has joined a window.
CREATE TABLE notify_ext.digest_member (
    id          bigint PRIMARY KEY,
    closes_at   timestamptz NOT NULL,
    category_id integer NOT NULL,
    count       integer,  -- once the window has closed: how many it stands for, or 0 if it is folded
    thread      uuid NOT NULL,
    user_id     text NOT NULL
) WITH (fillfactor = 70, autovacuum_vacuum_scale_factor = 0.05);
CREATE INDEX digest_member_by_window ON notify_ext.digest_member (user_id text_pattern_ops, category_id, thread, closes_at);

CREATE TABLE notify_ext.read_mark (id bigint PRIMARY KEY, read_at timestamptz NOT NULL);

-- NULL stands for every category, or every campaign.
CREATE TABLE notify_ext.pause (
    category_id integer,
    campaign    text,
    since       timestamptz NOT NULL,
    UNIQUE NULLS NOT DISTINCT (category_id, campaign)
);
ALTER TABLE notify_ext.pause REPLICA IDENTITY FULL;

-- Rows up to last_id are cancelled: at once by claim, and in the tables as upkeep gets to them.
CREATE TABLE notify_ext.stop (
    category_id integer NOT NULL,
    campaign    text NOT NULL,
    last_id     bigint NOT NULL
);
ALTER TABLE notify_ext.stop REPLICA IDENTITY FULL;

-- Unlogged, so that the heartbeats of an idle system write next to no WAL.
CREATE UNLOGGED TABLE notify_ext.sender (
    name    text PRIMARY KEY,
    seen_at timestamptz NOT NULL,
    status  jsonb NOT NULL
);
