package dev.lakebeam.transforms.internal.refresh;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toSet;

import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.json.JsonObject;
import dev.lakebeam.sdk.internal.json.Utf8;
import dev.lakebeam.sdk.internal.text.ValueText;
import java.io.Serializable;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;

/**
 * Values that are known by their digests alone, so that they can be kept out of a lake that must
 * not hold them. A number is the same value in any type.
 *
 * @param lengths those of the values' texts, by which they are looked for in longer text
 */
public record ErasedValues(Set<Long> digests, Set<Long> lengths) implements Serializable {
  /** Keeps a digest from being found in a table of plain hashes, or among a pipeline's own. */
  private static final byte[] PREFIX = "lakebeam erased ".getBytes(UTF_8);

  /** Between letters or digits, these are part of a word, as in an address or a date. */
  private static final String JOINERS = ".-_@+";

  private static final int LONGEST_NUMBER = 400;
  private static final int SHORTEST_IN_BINARY = 6;

  public static ErasedValues of(List<Vector> values) {
    MessageDigest sha = DigestUtils.getSha256Digest();
    Set<Long> digests = new HashSet<>();
    Set<Long> lengths = new HashSet<>();
    for (Vector vector : values) {
      for (int row = 0; row < vector.size(); row++) {
        if (!vector.isNull(row)) {
          String text = text(vector, row);
          digests.add(digest(sha, text));
          lengths.add((long) text.length());
        }
      }
    }
    return new ErasedValues(digests, lengths);
  }

  static ErasedValues of(JsonObject json) {
    return new ErasedValues(
        new HashSet<>(json.list("digests", Long.class)),
        new HashSet<>(json.list("lengths", Long.class)));
  }

  JsonObject toJson() {
    return new JsonObject()
        .put("digests", digests.stream().sorted().toList())
        .put("lengths", lengths.stream().sorted().toList());
  }

  ErasedValues plus(ErasedValues more) {
    return new ErasedValues(
        Stream.concat(digests.stream(), more.digests.stream()).collect(toSet()),
        Stream.concat(lengths.stream(), more.lengths.stream()).collect(toSet()));
  }

  boolean has(String text, MessageDigest sha) {
    return lengths.contains((long) text.length()) && digests.contains(digest(sha, text));
  }

  /** Whether one stands in the text, and not as a part of a longer word. */
  boolean occursIn(String text, MessageDigest sha) {
    for (int from = 0; from < text.length(); from++) {
      for (long length : goesOn(text, from - 1, -1) ? Set.<Long>of() : lengths) {
        int to = from + (int) length;
        if (to <= text.length() && !goesOn(text, to, 1) && has(text.substring(from, to), sha)) {
          return true;
        }
      }
    }
    return false;
  }

  /** Whether one that is too long to be there by chance stands in a record with no separators. */
  boolean occursIn(byte[] record, MessageDigest sha) {
    String text = new String(record, UTF_8);
    for (long length : lengths) {
      for (int from = 0; length >= SHORTEST_IN_BINARY && from + length <= text.length(); from++) {
        if (has(text.substring(from, from + (int) length), sha)) {
          return true;
        }
      }
    }
    return false;
  }

  /** The text by which a value is known. */
  static String text(Vector values, int row) {
    Object value = values.get(row);
    if (value instanceof BigDecimal number) {
      return text(number);
    } else if (value instanceof Double number && Double.isFinite(number)) {
      return text(new BigDecimal(ValueText.of(values.type(), number)));
    }
    return value instanceof byte[] bytes
        ? Utf8.textOrBase64(bytes)
        : ValueText.of(values.type(), value);
  }

  static String text(BigDecimal number) {
    BigDecimal bare = number.stripTrailingZeros();
    return Math.abs(bare.scale()) > LONGEST_NUMBER ? bare.toString() : bare.toPlainString();
  }

  private static boolean goesOn(String text, int at, int step) {
    return isLetterOrDigit(text, at)
        || (isLetterOrDigit(text, at + step) && JOINERS.indexOf(text.charAt(at)) >= 0);
  }

  private static boolean isLetterOrDigit(String text, int at) {
    return at >= 0 && at < text.length() && Character.isLetterOrDigit(text.charAt(at));
  }

  private static long digest(MessageDigest sha, String text) {
    sha.update(PREFIX);
    return ByteBuffer.wrap(sha.digest(text.getBytes(UTF_8))).getLong();
  }
}
