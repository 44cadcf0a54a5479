\ir helpers.psql
SELECT no_plan();
CREATE VIEW devices AS SELECT user_id, token, platform, project, kind FROM notify_devices ORDER BY token COLLATE "C";

SELECT notify_register_device(1, 'a', 'android'), notify_register_device(1, E' b\r\n', ' iOS ', ' shop ', 'FID');
SELECT gives('TABLE devices', '(1,a,android,,token) (1,b,ios,shop,fid)', 'a user has many devices, stored clean');
SELECT gives($$SELECT token FROM notify_devices WHERE platform = 'IOS'$$, '(b)', 'a platform matches in any case');

SELECT refreshed_at FROM notify_devices WHERE token = 'a' \gset
SELECT notify_register_device(1, 'a', 'android');
SELECT ok(count(*) = 1 AND min(refreshed_at) > :'refreshed_at', 'registering again refreshes a device')
FROM notify_devices WHERE token = 'a';

SELECT notify_register_device(2, 'a', 'web'), notify_register_device(2, 'A', 'web');
SELECT gives('TABLE devices', '(2,A,web,,token) (2,a,web,,token) (1,b,ios,shop,fid)',
             'a token moves to its new user, and its letter case counts');

SELECT is(notify_unregister_device(1, 'a'), false, 'its old user cannot remove it');
SELECT is(notify_unregister_device(NULL, 'a'), false, 'nor can a NULL user');
SELECT is(notify_unregister_device(2, NULL), false, 'a NULL token removes nothing');
SELECT is(notify_unregister_device(2, ' a '), true, 'its user can');
SELECT is(notify_unregister_device(2, 'a'), false, 'once');
SELECT gives('SELECT token FROM devices', '(A) (b)', 'and the others stay');

SELECT lives_ok($$SELECT notify_register_device(noise(1024), noise(2048), 'web')$$, 'the longest id and token fit the indexes');
SELECT refuses(format('SELECT notify_register_device(%s)', arguments), state, pattern, arguments || ' is refused')
FROM (VALUES
    ($$NULL, 't', 'ios'$$, '22004', 'user_id %'), ($$1, NULL, 'ios'$$, '22004', 'token %'), ($$1, ' ', 'ios'$$, '22004', 'token %'),
    ($$1, noise(2049), 'ios'$$, '54000', 'token is longer%'), ($$1, 't', NULL$$, '22023', 'platform %'),
    ($$1, 't', 'windows'$$, '22023', 'platform cannot be "windows"'), ($$1, 't', 'ios', kind => 'topic'$$, '22023', 'kind %')
) AS mistake (arguments, state, pattern);

SELECT finish();
