\ir helpers.psql
SELECT no_plan();
SELECT notify_define_category('news', NULL), notify_define_category('offers', NULL, consent => 'opt_in'),
       notify_define_category('security', NULL, consent => 'required'), notify_define_category('sport', NULL, switch => 'news');
CREATE FUNCTION switched_on(user_id integer) RETURNS text
    LANGUAGE sql RETURN (SELECT string_agg(category, ' ') FROM notify_preferences(user_id) WHERE enabled);

SELECT gives('SELECT * FROM notify_preferences(1)', '(news,t,opt_out,) (offers,f,opt_in,) (security,t,required,)',
             'a new user sees each switch once, at its default');

SELECT notify_set_preference(1, ' NEWS ', false), notify_set_preference(1, 'offers', true);
SELECT is(switched_on(1), 'offers security', 'a choice overrides the default');
SELECT is(switched_on(2), 'news security', 'for that user alone');
SELECT notify_set_preference(2, 'sport', false);
SELECT is(switched_on(2), 'security', 'a sharing category sets the switch that it shares');

UPDATE notify_ext.preference SET changed_at = '2020-01-01 00:00Z';
SELECT notify_set_preference(1, 'offers', true), notify_set_preference(1, 'news', true);
SELECT gives('SELECT category FROM notify_preferences(1) WHERE changed_at = now()', '(news)', 'only a change moves changed_at');

SELECT refuses($$SELECT notify_set_preference(1, 'security', false)$$, '22023', '%is required%', 'a required category stays on');
SELECT lives_ok($$SELECT notify_set_preference(1, 'security', true)$$, 'so a settings screen may save it as on');
SELECT refuses($$SELECT notify_set_preference(1, 'nwes', true)$$, '42704', '%"nwes"%', 'an unknown category');
SELECT refuses($$SELECT notify_set_preference(1, 'news', NULL)$$, '22004', 'enabled %', 'a NULL choice');
SELECT refuses($$SELECT notify_set_preference(NULL, 'news', true)$$, '22004', 'user_id %', 'a NULL user');

SELECT notify_define_category('sport', NULL, clear => '{switch}');
SELECT is(switched_on(2), 'security', 'a category that leaves a switch stays off for those who had it off');
SELECT notify_set_preference(3, 'sport', false);
SELECT notify_define_category('sport', NULL, switch => 'news');
SELECT is(switched_on(3), 'security', 'and so does one that joins a switch');

SELECT notify_define_category('news', NULL, consent => 'required');
SELECT is(switched_on(2), 'news security', 'a category that becomes required overrides a choice');
SELECT notify_define_category('news', NULL, consent => 'opt_out');
SELECT is(switched_on(2), 'security', 'but does not forget it');

SELECT finish();
