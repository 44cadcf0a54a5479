-- What notify-sender calls. src/protocol/messages.h describes the two procedures.

CREATE PROCEDURE notify_ext.claim(INOUT message bytea) LANGUAGE c AS 'MODULE_PATHNAME', 'notify_claim';
CREATE PROCEDURE notify_ext.settle(INOUT message bytea) LANGUAGE c AS 'MODULE_PATHNAME', 'notify_settle';

CREATE FUNCTION notify_ext.heartbeat(
    sender_name text, sender_status jsonb,
    OUT enabled boolean, OUT kafka_brokers text, OUT topic_prefix text, OUT lease_ms integer, OUT version text)
    LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT set_config('synchronous_commit', 'off', true);  -- an absent standby must not silence a sender

    INSERT INTO notify_ext.sender VALUES (sender_name, clock_timestamp(), sender_status)
    ON CONFLICT (name) DO UPDATE SET (seen_at, status) = (excluded.seen_at, excluded.status);

    SELECT s.enabled, s.kafka_brokers, s.topic_prefix, (extract(epoch FROM s.lease) * 1000)::integer, notify_ext.version()
    FROM notify_ext.settings() s;
$$;

CREATE FUNCTION notify_ext.sign_off(sender_name text) RETURNS void
    LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT set_config('synchronous_commit', 'off', true);
    DELETE FROM notify_ext.sender WHERE name = sender_name;
$$;

GRANT USAGE ON SCHEMA notify_ext TO notify_sender;
GRANT EXECUTE ON ROUTINE notify_ext.claim, notify_ext.settle, notify_ext.heartbeat, notify_ext.sign_off TO notify_sender;
