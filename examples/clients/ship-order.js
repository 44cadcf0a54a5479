// npm ci && node ship-order.js. It connects by PGHOST, PGDATABASE and PGUSER.
const { Client } = require("pg");

const USER = 42;

// One client, not a pool: each query of a pool may run outside the transaction.
async function ship(db, order) {
  await db.query("BEGIN");
  await db.query("UPDATE orders SET shipped = true WHERE id = $1", [order]);
  const { rows } = await db.query(
    "SELECT notify_record($1, 'orders', $2, title => $3, data => $4, expires_at => $5) AS id",
    [USER, `shipped:${order}`, `Order ${order} has shipped`, { order }, new Date(Date.now() + 6 * 3600e3)],
  );
  await db.query("COMMIT");
  console.log(rows[0].id === null ? "duplicate" : `recorded ${rows[0].id}`);
}

async function readInbox(db) {
  const inbox = await db.query("SELECT id, title FROM notify_inbox($1, max_rows => $2)", [USER, 20]);
  for (const { title } of inbox.rows) console.log("inbox", title);
  const ids = inbox.rows.map((row) => row.id);
  const { rows } = await db.query("SELECT notify_mark_read($1, ids => $2) AS marked", [USER, ids]);
  console.log("marked", rows[0].marked);
}

async function main() {
  const db = new Client();
  await db.connect();
  try {
    await db.query("SELECT notify_define_category($1, daily_cap => $2, ttl => $3, quiet => $4)",
      ["orders", 10, "3 days", "ignore"]);
    await db.query("SELECT notify_register_device($1, $2, $3)", [USER, "phone-42", "android"]);
    await db.query("SELECT notify_set_user($1, time_zone => $2, quiet_from => $3, quiet_until => $4)",
      [USER, "Asia/Seoul", "22:00", "07:00"]);
    await ship(db, 1001);
    await ship(db, 1001);
    await readInbox(db);
    // A string, as a Date would be read on this machine's clock.
    const { rows } = await db.query("SELECT notify_user_time($1, $2) AS at", [USER, "2030-01-01 10:00"]);
    console.log("morning", rows[0].at.toISOString().replace(".000", ""));
  } finally {
    await db.end();
  }
}

main();
