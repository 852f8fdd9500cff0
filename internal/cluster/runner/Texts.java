import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Locale;
import java.util.regex.Pattern;

/** Functions of text. They count code points, where Flink's count UTF-16 units. */
public class Texts {
  private static final long MAX_LENGTH = 256 << 20;

  private static long length(String s) {
    return s.codePointCount(0, s.length());
  }

  /** Returns the index that follows the first n characters. */
  private static int skip(String s, long n) {
    return s.offsetByCodePoints(0, (int) Math.max(0, Math.min(n, length(s))));
  }

  public static long pg_collate(String a, String b) {
    return Arrays.compare(a.codePoints().toArray(), b.codePoints().toArray());
  }

  public static long pg_octet_length(String s) {
    return s.getBytes(StandardCharsets.UTF_8).length;
  }

  public static long pg_ascii(String s) {
    return s.isEmpty() ? 0 : s.codePointAt(0);
  }

  public static String pg_chr(long code) {
    if (code <= 0 || code > Character.MAX_CODE_POINT || code >= 0xd800 && code < 0xe000) {
      throw new Runner.Fault("requested character not valid for encoding: " + code);
    }
    return Character.toString((int) code);
  }

  public static long pg_locate(String part, String s, long start) {
    int at = s.indexOf(part, skip(s, start - 1));
    return at < 0 ? 0 : s.codePointCount(0, at) + 1;
  }

  public static boolean pg_starts_with(String s, String prefix) {
    return s.startsWith(prefix);
  }

  public static boolean pg_ends_with(String s, String suffix) {
    return s.endsWith(suffix);
  }

  public static String pg_tail(String s, long start) {
    return s.substring(skip(s, start - 1));
  }

  public static String pg_substr(String s, long start, long count) {
    if (count < 0) throw new Runner.Fault("negative substring length not allowed");
    return s.substring(skip(s, start - 1), skip(s, start - 1 + count));
  }

  public static String pg_overlay(String s, String placed, long start, long count) {
    return pg_substr(s, 1, start - 1) + placed + pg_tail(s, start + count);
  }

  public static String pg_left(String s, long n) {
    return s.substring(0, skip(s, n < 0 ? n + length(s) : n));
  }

  public static String pg_right(String s, long n) {
    return s.substring(skip(s, n < 0 ? -n : length(s) - n));
  }

  public static String pg_trim(String s, String set, boolean left, boolean right) {
    int from = 0, to = s.length();
    while (left && from < to && set.indexOf(s.codePointAt(from)) >= 0) from = s.offsetByCodePoints(from, 1);
    while (right && from < to && set.indexOf(s.codePointBefore(to)) >= 0) to = s.offsetByCodePoints(to, -1);
    return s.substring(from, to);
  }

  /** Unless it may cut, only spaces may lie beyond the length. */
  public static String pg_varchar(String s, long length, boolean cut) {
    int end = skip(s, length);
    if (!cut && !s.substring(end).chars().allMatch(c -> c == ' ')) {
      throw new Runner.Fault("value too long for type character varying(" + length + ")");
    }
    return s.substring(0, end);
  }

  public static String pg_case(String s, boolean upper) {
    StringBuilder changed = new StringBuilder(s.length());
    s.codePoints().forEach(c -> changed.appendCodePoint(upper ? Character.toUpperCase(c) : Character.toLowerCase(c)));
    return changed.toString();
  }

  public static String pg_initcap(String s) {
    StringBuilder changed = new StringBuilder(s.length());
    boolean inWord = false;
    for (int c : s.codePoints().toArray()) {
      changed.appendCodePoint(inWord ? Character.toLowerCase(c) : Character.toUpperCase(c));
      inWord = Character.isLetter(c) || c >= '0' && c <= '9';
    }
    return changed.toString();
  }

  public static String pg_reverse(String s) {
    return new StringBuilder(s).reverse().toString();
  }

  public static String pg_replace(String s, String from, String to) {
    return from.isEmpty() ? s : s.replace(from, to);
  }

  public static String pg_translate(String s, String from, String to) {
    StringBuilder changed = new StringBuilder(s.length());
    for (int c : s.codePoints().toArray()) {
      int at = from.indexOf(c);
      changed.append(at < 0 ? Character.toString(c) : pg_substr(to, from.codePointCount(0, at) + 1, 1));
    }
    return changed.toString();
  }

  public static String pg_repeat(String s, long n) {
    if (s.length() * n > MAX_LENGTH) throw new Runner.Fault("requested length too large");
    return s.repeat((int) Math.max(n, 0));
  }

  public static String pg_pad(String s, long length, String fill, boolean left) {
    s = s.substring(0, skip(s, length));
    long missing = length - length(s);
    if (missing <= 0 || fill.isEmpty()) return s;
    String padding = pg_left(pg_repeat(fill, missing / length(fill) + 1), missing);
    return left ? padding + s : s + padding;
  }

  private static String[] split(String s, String delimiter) {
    return delimiter.isEmpty() ? new String[] {s} : s.split(Pattern.quote(delimiter), -1);
  }

  public static String pg_split_part(String s, String delimiter, long n) {
    if (n == 0) throw new Runner.Fault("field position must not be zero");
    String[] parts = split(s, delimiter);
    return Math.abs(n) > parts.length ? "" : parts[(int) (n > 0 ? n - 1 : parts.length + n)];
  }

  public static String pg_split_index(String s, String delimiter, long n) {
    String[] parts = split(s, delimiter);
    return s.isEmpty() || n < 0 || n >= parts.length ? null : parts[(int) n];
  }

  /** Only the last % is ever tried again, so the time is at most the product of the lengths. */
  public static boolean pg_like(String s, String pattern) {
    int[] text = s.codePoints().toArray(), like = pattern.codePoints().toArray();
    int t = 0, p = 0, retryText = 0, retryLike = -1;
    while (t < text.length || p < like.length) {
      boolean escaped = p < like.length && like[p] == '\\';
      if (escaped && ++p == like.length) throw new Runner.Fault("LIKE pattern must not end with escape character");
      if (!escaped && p < like.length && like[p] == '%') {
        retryLike = ++p;
        retryText = t;
      } else if (p < like.length && t < text.length && (like[p] == text[t] || !escaped && like[p] == '_')) {
        p++;
        t++;
      } else if (retryLike >= 0 && retryText < text.length) {
        p = retryLike;
        t = ++retryText;
      } else {
        return false;
      }
    }
    return true;
  }

  public static boolean pg_check(boolean holds, String message) {
    if (!holds) throw new Runner.Fault(message);
    return true;
  }

  public static boolean pg_parse_boolean(String text) {
    String s = text.trim().toLowerCase(Locale.ROOT);
    if (s.equals("1") || s.equals("on") || !s.isEmpty() && ("true".startsWith(s) || "yes".startsWith(s))) return true;
    if (s.equals("0") || s.equals("of") || s.equals("off") || !s.isEmpty() && ("false".startsWith(s) || "no".startsWith(s))) return false;
    throw Numbers.invalid("boolean", text);
  }
}
