CREATE EXTENSION notify_ext;
\pset null NULL
\set SHOW_CONTEXT never

-- Categories, once.
SELECT notify_define_category('orders', NULL, consent => 'required');
SELECT notify_define_category('social', 5);
SELECT notify_define_category('likes', 3, switch => 'social', on_cap => 'defer');
SELECT notify_define_category('offers', 1, lane => 'bulk', consent => 'opt_in', ttl => '2 days');
SELECT name, daily_cap, lane, switch, on_cap, consent FROM notify_categories ORDER BY name;

-- Devices, at each sign-in.
SELECT notify_register_device(42, 'phone-token', 'iOS');
SELECT notify_register_device('42', 'browser-token', 'web');
SELECT notify_register_device(7, 'browser-token', 'web');
SELECT user_id, token, platform FROM notify_devices ORDER BY token;
SELECT notify_unregister_device(7, 'browser-token');

-- A settings screen.
SELECT notify_set_preference(42, 'Likes', false);
SELECT notify_set_preference(42, 'orders', false);
SELECT category, enabled, consent FROM notify_preferences(42);

-- A notification commits and rolls back with the app's own work.
BEGIN;
SELECT notify_record(42, 'orders', 'order:1:shipped', 'Shipped', 'Order 1 is on its way', '{"order": 1}');
COMMIT;
BEGIN;
SELECT notify_record(42, 'orders', 'order:2:shipped', 'Shipped');
ROLLBACK;
SELECT notify_record('42', 'orders', 'order:1:shipped', 'Shipped again');

-- Many users at once.
SELECT count(notify_record(u, 'offers', 'sale', 'Half price')) FROM generate_series(1, 3) u;

-- Cancel and record is a reschedule.
SELECT notify_record(42, 'social', 'party', 'At eight', send_at => now() + interval '1 day');
SELECT notify_cancel(42, 'party');
SELECT notify_record(42, 'social', 'party', 'At nine', send_at => now() + interval '25 hours');

-- Awkward data warns, and the transaction goes on.
BEGIN;
SELECT notify_record(NULL, 'social', 'nobody', 'Hello');
SELECT notify_record(42, 'social', 'no text');
SELECT notify_record(42, 'social', 'big', 'Hello', data => jsonb_build_object('blob', repeat('x', 5000)));
COMMIT;

-- Mistakes in the calling code raise.
SELECT notify_record(42, 'ordres', 'k', 'Hello');
SELECT notify_record(42, 'orders', 'order:' || NULL, 'Hello');
SELECT notify_record(42, 'orders', 'k', 'Hello', data => '{"from": "shop"}');
SELECT notify_record(42, 'orders', 'k', 'Hello', options => '{"url": "https://example.com"}');
SELECT notify_record(4.2::float8, 'orders', 'k', 'Hello');
SELECT notify_register_device(42, 'token', 'iphone');

-- The brakes.
SELECT notify_pause('*');
SELECT notify_resume('offers');
SELECT notify_stop('offers');
SELECT notify_resume('*');

SELECT id, user_id, category, event_key, title, status, reason FROM notify_outbox ORDER BY id;
SELECT event_key, last_error FROM notify_dead ORDER BY id;
SELECT * FROM notify_status;

DROP EXTENSION notify_ext;
SELECT to_regnamespace('notify_ext');
