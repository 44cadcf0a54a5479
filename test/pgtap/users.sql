\ir helpers.psql
SELECT no_plan();

CREATE VIEW profile AS SELECT concat_ws(' ', time_zone, locale, quiet_from, quiet_until) AS shown FROM notify_users;

SELECT notify_set_user(1, ' america/new_york ', 'en_us', '22:00', '07:00');
SELECT notify_set_user('1', quiet_until => '08:00');
SELECT is((TABLE profile), 'America/New_York en-US 22:00:00 08:00:00', 'values are tidied, and omitted ones kept');

SELECT is(notify_user_time(1, '2027-03-14 02:30'), '2027-03-14 03:00-04', 'a skipped time is when the clocks change');
SELECT is(notify_user_time(1, '2027-11-07 01:30'), '2027-11-07 01:30-04', 'a repeated time is its first');
SELECT is(notify_user_time(2, '2027-03-14 10:00'), '2027-03-14 10:00Z', 'an unknown user has the default zone');

SELECT refuses(format('SELECT notify_set_user(2, %s)', arguments), '22023', pattern, arguments || ' is refused')
FROM (VALUES ($$'+09:00'$$, '%not an IANA name'), ($$'KST'$$, '%not an IANA name'),
             ($$locale => 'ko,en;q=0.9'$$, '%not a language tag'),
             ($$quiet_from => '22:00'$$, 'quiet hours need%'),
             ($$quiet_from => '00:00', quiet_until => '24:00'$$, 'quiet hours need%'),
             ($$locale => 'ko', clear => '{locale}'$$, '%both given and cleared')) AS mistake (arguments, pattern);

SELECT notify_set_user(1, clear => '{quiet_from,locale}');
SELECT is((TABLE profile), 'America/New_York', 'clearing one end of quiet hours clears both');

SELECT finish();
