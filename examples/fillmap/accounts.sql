-- Signing up, logging in and out, the settings screen, and deleting an account.

CREATE FUNCTION fillmap.sign_up(nickname text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    who bigint;
BEGIN
    INSERT INTO fillmap.users (nickname) VALUES (nickname) RETURNING id INTO who;
    -- Daily caps start again at midnight in this zone.
    PERFORM notify_set_user(who, time_zone => fillmap.zone());
    RETURN who;
END
$$;

-- A token that another account held moves to this one.
CREATE FUNCTION fillmap.log_in(who bigint, token text, platform text) RETURNS void LANGUAGE sql AS $$
    SELECT notify_register_device(u.id, token, platform)
    FROM (SELECT id FROM fillmap.users WHERE id = who FOR KEY SHARE) u;
$$;

-- FCM keeps a token valid after a logout, so without this the phone would go on getting pushes.
-- If somebody else has logged in on it since, this changes nothing.
CREATE FUNCTION fillmap.log_out(who bigint, token text) RETURNS void LANGUAGE sql AS $$
    SELECT notify_unregister_device(who, token);
$$;

-- notify_preferences(who) gives the rows of the screen.
CREATE FUNCTION fillmap.set_switch(who bigint, switch text, enabled boolean) RETURNS void LANGUAGE sql AS $$
    SELECT notify_set_preference(u.id, switch, enabled)
    FROM (SELECT id FROM fillmap.users WHERE id = who FOR KEY SHARE) u;
$$;

-- notify_erase_user() removes what is committed, and notify_record() locks none of the app's rows.
-- So whatever records for a user first locks that user's row, or one that cascades from it. The
-- DELETE waits for those transactions, and the erase then sees their rows; later ones find no user.
CREATE FUNCTION fillmap.delete_account(who bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM fillmap.users WHERE id = who;
    PERFORM notify_erase_user(who);
END
$$;
