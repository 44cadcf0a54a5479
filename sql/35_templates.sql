CREATE FUNCTION notify_ext.check_template(pattern text, locale text, argument text) RETURNS void
    LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'notify_check_template';

CREATE FUNCTION notify_define_template(
    name text, locale text, title text DEFAULT NULL, body text DEFAULT NULL, clear text[] DEFAULT NULL)
    RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_column
DECLARE
    cleared text[] := notify_ext.cleared(clear, '{title,body}', ARRAY[title IS NOT NULL, body IS NOT NULL]);
    template notify_ext.template := ROW(
        notify_ext.fold(notify_ext.label(name, 'name')),
        CASE WHEN notify_ext.trimmed(locale) = '*' THEN '*' ELSE notify_ext.locale(locale) END,
        notify_ext.label(name, 'name'), title, body);
BEGIN
    IF template.folded_name = '' OR template.locale IS NULL THEN
        RAISE EXCEPTION 'a template needs a name and a locale'
            USING ERRCODE = 'null_value_not_allowed', HINT = 'The locale ''*'' is for users whom no other fits.';
    END IF;
    PERFORM notify_ext.check_template(title, template.locale, 'title'),
            notify_ext.check_template(body, template.locale, 'body');
    INSERT INTO notify_ext.template AS t VALUES (template.*)
    ON CONFLICT (folded_name, locale) DO UPDATE
    SET title = CASE WHEN 'title' <> ALL (cleared) THEN coalesce(excluded.title, t.title) END,
        body = CASE WHEN 'body' <> ALL (cleared) THEN coalesce(excluded.body, t.body) END
    RETURNING t.* INTO template;
    IF cleared @> '{title,body}' THEN
        DELETE FROM notify_ext.template t WHERE (t.folded_name, t.locale) = (template.folded_name, template.locale);
    ELSIF concat(template.title, template.body) = '' THEN
        RAISE EXCEPTION 'a template needs a title or a body'
            USING ERRCODE = 'null_value_not_allowed', HINT = 'To remove this locale, pass clear => ''{title,body}''.';
    END IF;
END
$$;

CREATE VIEW notify_templates AS
SELECT name COLLATE notify_ext.any_case AS name, locale, title, body FROM notify_ext.template;

GRANT EXECUTE ON FUNCTION notify_define_template TO notify_admin;
GRANT SELECT ON notify_templates TO notify_admin;
