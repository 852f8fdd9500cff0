import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.DateTimeException;
import java.time.DayOfWeek;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.time.temporal.IsoFields;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Functions of dates and timestamps, in the years 1 to 9999. Zones are passed by name. */
public class Times {
  private static final Pattern ISO = Pattern.compile(
      "\\s*(\\d{4})-(\\d\\d?)-(\\d\\d?)(?:[ T](\\d\\d?):(\\d\\d)(?::(\\d\\d)(\\.\\d{1,9})?)? ?(Z|UTC|[+-]\\d\\d(?::?\\d\\d)?)?)?\\s*");
  private static final LocalDateTime EPOCH = LocalDateTime.of(1970, 1, 1, 0, 0), POSTGRES_EPOCH = EPOCH.withYear(2000);

  private static LocalDateTime checked(LocalDateTime t) {
    if (t.getYear() < 1 || t.getYear() > 9999) throw new Runner.Fault("timestamp out of range: the cluster has the years 1 to 9999");
    return t;
  }

  private static long micros(LocalDateTime from, LocalDateTime to) {
    return (to.toEpochSecond(ZoneOffset.UTC) - from.toEpochSecond(ZoneOffset.UTC)) * 1_000_000 + (to.getNano() - from.getNano()) / 1000;
  }

  private static LocalDateTime plus(LocalDateTime t, long micros) {
    return checked(t.plusSeconds(micros / 1_000_000).plusNanos(micros % 1_000_000 * 1000));
  }

  public static LocalDateTime pg_local(Instant t, String zone) {
    return LocalDateTime.ofInstant(t, ZoneId.of(zone));
  }

  public static Instant pg_instant(LocalDateTime t, String zone) {
    return t.atZone(ZoneId.of(zone)).withLaterOffsetAtOverlap().toInstant();
  }

  public static LocalDateTime pg_midnight(LocalDate day) {
    return day.atStartOfDay();
  }

  public static LocalDate pg_date(LocalDateTime t) {
    return t.toLocalDate();
  }

  public static LocalDateTime pg_shift(LocalDateTime t, long months, long days, long micros) {
    return plus(t.plusMonths(months).plusDays(days), micros);
  }

  /** Each part that is not 0 moves the wall clock, which may then be in a gap or an overlap. */
  public static Instant pg_shift_instant(Instant t, long months, long days, String zone) {
    if (months != 0) t = pg_instant(pg_shift(pg_local(t, zone), months, 0, 0), zone);
    return days == 0 ? t : pg_instant(pg_shift(pg_local(t, zone), 0, days, 0), zone);
  }

  /** Returns the time that is some units of 10 to the power -digits seconds after 1970 began. */
  public static LocalDateTime pg_epoch(String count, long digits) {
    return plus(EPOCH, Numbers.decimal(count).movePointRight((int) (6 - digits)).setScale(0, RoundingMode.HALF_UP).longValueExact());
  }

  public static long pg_between(LocalDateTime from, LocalDateTime to, long unit) {
    return Numbers.pg_range(micros(from, to) / unit, "integer");
  }

  public static LocalDateTime pg_precision(LocalDateTime t, long digits) {
    return plus(POSTGRES_EPOCH, BigDecimal.valueOf(micros(POSTGRES_EPOCH, t)).setScale((int) digits - 6, RoundingMode.HALF_UP).longValue());
  }

  public static LocalDateTime pg_bin(long stride, LocalDateTime t, LocalDateTime origin) {
    return plus(t, -Math.floorMod(micros(origin, t), stride));
  }

  public static LocalDateTime pg_truncate(String unit, LocalDateTime t) {
    LocalDateTime day = t.truncatedTo(ChronoUnit.DAYS);
    switch (unit) {
      case "year": return day.withDayOfYear(1);
      case "quarter": return day.with(IsoFields.DAY_OF_QUARTER, 1);
      case "month": return day.withDayOfMonth(1);
      case "week": return day.with(DayOfWeek.MONDAY);
      case "day": return day;
      case "hour": return t.truncatedTo(ChronoUnit.HOURS);
      case "minute": return t.truncatedTo(ChronoUnit.MINUTES);
      default: return t.truncatedTo(ChronoUnit.SECONDS);
    }
  }

  /** Within a day, an instant keeps its offset. */
  public static Instant pg_truncate_instant(String unit, Instant t, String zone) {
    ZonedDateTime there = t.atZone(ZoneId.of(zone));
    LocalDateTime start = pg_truncate(unit, there.toLocalDateTime());
    boolean clock = unit.equals("hour") || unit.equals("minute") || unit.equals("second");
    return clock ? start.toInstant(there.getOffset()) : pg_instant(start, zone);
  }

  /** Gives the seconds and the epoch in microseconds. */
  public static long pg_field(String unit, LocalDateTime t) {
    switch (unit) {
      case "year": return t.getYear();
      case "isoyear": return t.get(IsoFields.WEEK_BASED_YEAR);
      case "quarter": return t.get(IsoFields.QUARTER_OF_YEAR);
      case "month": return t.getMonthValue();
      case "week": return t.get(IsoFields.WEEK_OF_WEEK_BASED_YEAR);
      case "doy": return t.getDayOfYear();
      case "day": return t.getDayOfMonth();
      case "dow": return t.getDayOfWeek().getValue() % 7;
      case "isodow": return t.getDayOfWeek().getValue();
      case "hour": return t.getHour();
      case "minute": return t.getMinute();
      case "second": return t.getSecond() * 1_000_000L + t.getNano() / 1000;
      default: return micros(EPOCH, t);
    }
  }

  public static String pg_timestamp_text(LocalDateTime t) {
    String clock = t.toLocalTime().toString();
    if (t.getNano() != 0) clock = Texts.pg_trim(clock, "0", false, true);
    return checked(t).toLocalDate() + " " + clock + (t.getNano() == 0 && t.getSecond() == 0 ? ":00" : "");
  }

  /**
   * Reads ISO 8601, with a T or a space. With no zone it returns the wall clock. Otherwise it
   * returns the time in UTC, and the zone is for text that has no offset.
   */
  public static LocalDateTime pg_parse_timestamp(String text, String zone) {
    Matcher parts = ISO.matcher(text);
    if (!parts.matches()) throw new Runner.Fault("the cluster reads a date or timestamp only as ISO 8601: \"" + text + "\"");
    int[] field = new int[7];
    for (int i = 1; i < field.length; i++) field[i] = parts.group(i) == null ? 0 : Integer.parseInt(parts.group(i));
    try {
      long micros = parts.group(7) == null ? 0 : (long) Math.rint(Double.parseDouble(parts.group(7)) * 1e6);
      LocalDateTime t = plus(LocalDateTime.of(field[1], field[2], field[3], field[4], field[5], field[6]), micros);
      return zone.isEmpty() ? t : pg_local(pg_instant(t, parts.group(8) == null ? zone : parts.group(8)), "Z");
    } catch (DateTimeException e) {
      throw new Runner.Fault("date/time field value out of range: \"" + text + "\"");
    }
  }
}
