\ir helpers.psql
SELECT no_plan();
CREATE VIEW news AS
SELECT daily_cap, lane, switch, on_cap, consent, ttl, keep, dedupe_for, quiet, inbox FROM notify_categories WHERE name = 'news';

SELECT notify_define_category('News', 3), notify_define_category('social', NULL, consent => 'opt_in');
SELECT gives('TABLE news', '(3,urgent,,skip,opt_out,"28 days","30 days",,defer,t)', 'the defaults');
SELECT throws_ok($$SELECT notify_define_category('news')$$, '42883', NULL, 'daily_cap has no default');

SELECT notify_define_category(E' NEWS\n', 5, lane => ' Bulk ', on_cap => 'DEFER', consent => 'Required', ttl => '1 hour',
                              keep => '2 days', dedupe_for => '3 days', quiet => 'Ignore', inbox => false);
SELECT gives('TABLE news', '(5,bulk,,defer,required,01:00:00,"2 days","3 days",ignore,f)',
             'a definition is changed, in any case and with stray spaces');
SELECT gives('SELECT name FROM notify_categories ORDER BY name', '(News) (social)', 'and keeps its first spelling');
SELECT notify_define_category('news', NULL);
SELECT gives('TABLE news', '(,bulk,,defer,required,01:00:00,"2 days","3 days",ignore,f)',
             'what is omitted is kept, and a NULL cap is no cap');
SELECT notify_define_category('news', NULL, clear => '{Dedupe_For}');
SELECT gives('SELECT dedupe_for, keep FROM news', '(,"2 days")', 'clear removes one value');

SELECT notify_define_category(E'Caf\u00E9', 1), notify_define_category(E'CAFE\u0301', 2);
SELECT gives($$SELECT daily_cap FROM notify_categories WHERE name = 'café'$$, '(2)', 'composed and decomposed names are one');

SELECT refuses(format('SELECT notify_define_category(%s)', arguments), state, pattern, arguments || ' is refused')
FROM (VALUES
    ($$NULL, 1$$, '22023', '%needs a name%'), ($$' ', 1$$, '22023', '%needs a name%'), ($$'*', 1$$, '22023', '%"*"'),
    ($$repeat('n', 201), 1$$, '54000', 'name is longer%'),
    ($$'new', 0$$, '22023', 'daily_cap %'), ($$'new', -1$$, '22023', 'daily_cap %'),
    ($$'new', 1, lane => 'fast'$$, '22023', 'lane cannot be "fast"'),
    ($$'new', 1, on_cap => ''$$, '22023', 'on_cap %'), ($$'new', 1, consent => 'yes'$$, '22023', 'consent %'),
    ($$'new', 1, quiet => 'on'$$, '22023', 'quiet %'), ($$'new', 1, ttl => '0'$$, '22023', 'ttl %'),
    ($$'new', 1, keep => '-1 day'$$, '22023', 'keep %'), ($$'new', 1, dedupe_for => '101 years'$$, '22023', 'dedupe_for %'),
    ($$'new', 1, clear => '{ttl}'$$, '22023', 'clear cannot be "ttl"'),
    ($$'new', 1, dedupe_for => '1 day', clear => '{dedupe_for}'$$, '22023', '%both given and cleared'),
    ($$'new', 1, switch => 'nothing'$$, '42704', '%"nothing" does not exist')
) AS mistake (arguments, state, pattern);

SELECT notify_define_category('likes', NULL, switch => ' SOCIAL ');
SELECT notify_define_category('likes', 9);
SELECT gives($$SELECT switch, consent FROM notify_categories WHERE name = 'likes'$$, '(social,opt_in)',
             'a shared switch is kept, and brings its consent');
SELECT refuses($$SELECT notify_define_category('new', 1, switch => 'likes')$$, '22023', '%cannot share%',
               'a switch cannot be shared at second hand');
SELECT refuses($$SELECT notify_define_category('social', 1, switch => 'news')$$, '22023', '%cannot share%',
               'nor can its owner move to another');
SELECT refuses($$SELECT notify_define_category('likes', 1, consent => 'opt_out')$$, '22023', '%takes its consent%',
               'a sharing category has no consent of its own');
SELECT notify_define_category('likes', 9, clear => '{switch}');
SELECT gives($$SELECT switch, consent FROM notify_categories WHERE name = 'likes'$$, '(,opt_in)',
             'leaving a switch does not turn opt-in into opt-out');
SELECT notify_define_category('likes', 9, switch => 'Likes');
SELECT gives($$SELECT switch FROM notify_categories WHERE name = 'likes'$$, '()', 'its own name is its own switch');

SAVEPOINT before_defining;
SELECT notify_define_category('fleeting', NULL), notify_record(1, 'fleeting', 'k', 'Title');
ROLLBACK TO before_defining;
SELECT refuses($$SELECT notify_record(1, 'fleeting', 'k', 'Title')$$, '42704', '%"fleeting" does not exist',
               'a session forgets a category that was rolled back');

SELECT finish();
