// java -cp postgresql.jar ShipOrder.java 'jdbc:postgresql://host/database?user=app'
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.List;

public class ShipOrder {
  static final long USER = 42;

  public static void main(String[] arguments) throws SQLException {
    try (Connection db = DriverManager.getConnection(arguments[0])) {
      call(db, "SELECT notify_define_category(?, daily_cap => ?, ttl => ?::interval, quiet => ?)",
          "orders", 10, Duration.ofDays(3).toString(), "ignore");
      call(db, "SELECT notify_register_device(?, ?, ?)", USER, "phone-42", "android");
      call(db, "SELECT notify_set_user(?, time_zone => ?, quiet_from => ?, quiet_until => ?)",
          USER, "Asia/Seoul", LocalTime.of(22, 0), LocalTime.of(7, 0));
      ship(db, 1001);
      ship(db, 1001);
      readInbox(db);
      Object morning = call(db, "SELECT notify_user_time(?, ?)",
          USER, LocalDateTime.of(2030, 1, 1, 10, 0));
      System.out.println("morning " + ((java.sql.Timestamp) morning).toInstant());
    }
  }

  static void ship(Connection db, long order) throws SQLException {
    db.setAutoCommit(false);
    call(db, "UPDATE orders SET shipped = true WHERE id = ? RETURNING id", order);
    Object id = call(db,
        "SELECT notify_record(?, 'orders', ?, title => ?, data => ?::jsonb, expires_at => ?)",
        USER, "shipped:" + order, "Order " + order + " has shipped", "{\"order\": " + order + "}",
        OffsetDateTime.now().plusHours(6));
    db.commit();
    db.setAutoCommit(true);
    System.out.println(id == null ? "duplicate" : "recorded " + id);
  }

  static void readInbox(Connection db) throws SQLException {
    List<Long> ids = new ArrayList<>();
    try (PreparedStatement query =
        prepare(db, "SELECT id, title FROM notify_inbox(?, max_rows => ?)", USER, 20)) {
      for (ResultSet rows = query.executeQuery(); rows.next(); ) {
        ids.add(rows.getLong("id"));
        System.out.println("inbox " + rows.getString("title"));
      }
    }
    Object marked = call(db, "SELECT notify_mark_read(?, ids => ?)",
        USER, db.createArrayOf("bigint", ids.toArray()));
    System.out.println("marked " + marked);
  }

  // Always executeQuery: executeUpdate refuses a SELECT, even of a function that returns void.
  static Object call(Connection db, String sql, Object... values) throws SQLException {
    try (PreparedStatement query = prepare(db, sql, values)) {
      ResultSet rows = query.executeQuery();
      return rows.next() ? rows.getObject(1) : null;
    }
  }

  static PreparedStatement prepare(Connection db, String sql, Object... values)
      throws SQLException {
    PreparedStatement query = db.prepareStatement(sql);
    for (int i = 0; i < values.length; i++) {
      query.setObject(i + 1, values[i]);
    }
    return query;
  }
}
