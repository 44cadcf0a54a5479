-- These two reach the tables directly, so they need no definer's rights and look nothing up by search_path.

CREATE FUNCTION notify_record(
    user_id anycompatible, category text, event_key text, title text DEFAULT NULL, body text DEFAULT NULL,
    data jsonb DEFAULT NULL, send_at timestamptz DEFAULT NULL, expires_at timestamptz DEFAULT NULL,
    silent boolean DEFAULT false, options jsonb DEFAULT NULL, campaign text DEFAULT NULL,
    template text DEFAULT NULL, vars jsonb DEFAULT NULL, thread text DEFAULT NULL)
    RETURNS bigint LANGUAGE c AS 'MODULE_PATHNAME';

-- Each session remembers the ids of the categories that it records in.
CREATE FUNCTION notify_ext.forget_rows() RETURNS trigger LANGUAGE c AS 'MODULE_PATHNAME', 'notify_forget_rows';
CREATE TRIGGER forget_ids AFTER INSERT OR DELETE ON notify_ext.category
    FOR EACH ROW EXECUTE FUNCTION notify_ext.forget_rows();
ALTER TABLE notify_ext.category ENABLE ALWAYS TRIGGER forget_ids;

CREATE FUNCTION notify_cancel(user_id anycompatible, event_key text)
    RETURNS boolean LANGUAGE c AS 'MODULE_PATHNAME';

GRANT EXECUTE ON FUNCTION notify_record, notify_cancel TO notify_app, notify_admin;
