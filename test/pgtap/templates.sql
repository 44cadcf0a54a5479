\ir helpers.psql
SELECT no_plan();
SELECT notify_define_category('news', NULL);

SELECT refuses(format('SELECT notify_define_template(%s)', arguments), state, pattern, arguments || ' is refused')
FROM (VALUES ($$'t', '*', 'Hi {name'$$, '22023', 'title is not valid ICU%'),
             ($$'t', '*', 'Hi', '{at, time}'$$, '22023', 'body formats "at" as a time'),
             ($$'t', '*', repeat('x', 8193)$$, '22023', '%8192 bytes'),
             ($$'t', 'korean', 'Hi'$$, '22023', '%not a language tag'),
             ($$'t', NULL, 'Hi'$$, '22004', '%a name and a locale'),
             ($$'t', '*'$$, '22004', '%a title or a body')) AS mistake (arguments, state, pattern);

SELECT notify_define_template('Hello', 'ko_kr', '안녕', '{name}'), notify_define_template('hello', '*', 'Hi', '{name}');
SELECT notify_define_template(' HELLO ', 'ko-KR', body => '{name}님');
SELECT is((SELECT title || ' ' || body FROM notify_templates WHERE locale = 'ko-KR'), '안녕 {name}님',
          'defining a locale again keeps the part that is omitted');

SELECT notify_set_user(1, locale => 'ko-KR');
SELECT notify_record(1, 'news', 'k', template => 'hello', vars => '{"name": "Ana"}');
SELECT is((SELECT body FROM notify_inbox(1)), 'Ana님', 'the inbox is in the user''s language');
SELECT notify_define_template('hello', 'ko-KR', clear => '{title,body}');
SELECT is((SELECT body FROM notify_inbox(1)), 'Ana', 'clearing both parts removes the locale');

SELECT refuses(format($$SELECT notify_record(1, 'news', 'other', %s)$$, arguments), state, pattern, arguments || ' is refused')
FROM (VALUES ($$template => 'helo'$$, '42704', '%"helo" does not exist'),
             ($$template => 'hello', title => 'Hi'$$, '22023', 'both a template and%'),
             ($$title => 'Hi', vars => '{"a": 1}'$$, '22023', '%without a template')) AS mistake (arguments, state, pattern);

SELECT finish();
