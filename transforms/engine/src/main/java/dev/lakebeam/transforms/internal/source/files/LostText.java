package dev.lakebeam.transforms.internal.source.files;

import dev.lakebeam.sdk.internal.expr.TypeRules;
import dev.lakebeam.sdk.internal.json.Inference;
import dev.lakebeam.sdk.internal.types.ArrayType;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.MapType;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The columns of text files whose stored values no longer show how the files spelled them. If such
 * a column became a STRING, an old 007 would read 7 and a new one 007.
 *
 * @param paths as schemaHints has them, in lower case; null if the first release read the files
 */
record LostText(@Nullable List<String> paths) implements Serializable {
  static final LostText NONE = new LostText(List.of());

  /** One place in a column, with its type before and after. */
  private record Part(String column, String path, DataType was, DataType is) {}

  /**
   * What is lost once values have been read as the later columns, and those of these paths were
   * reworded.
   */
  static LostText after(
      KnownColumns earlier, KnownColumns later, Set<String> reworded, FileOptions options) {
    if (!later.isText()) {
      return NONE;
    }
    Set<String> lost = new TreeSet<>(reworded);
    for (Part part : parts(earlier.schema(), later.schema())) {
      boolean converted =
          !part.was.equals(part.is) && !(isIntegral(part.was) && isIntegral(part.is));
      if (part.is != Primitive.STRING
          && Inference.isTyped(part.was)
          && (converted || isLost(part, earlier, options))) {
        lost.add(part.path);
      }
    }
    // No slice tells of the values in folders' names.
    for (Part part : parts(later.schema(), later.schema())) {
      if (part.is != Primitive.STRING
          && later.isFromFolder(part.column)
          && (isDeclared(part, options) || !hasOneSpelling(part.is, later, options))) {
        lost.add(part.path);
      }
    }
    return new LostText(List.copyOf(lost));
  }

  /** The columns that have become STRING, or have a part that has, with their text lost. */
  static List<String> in(KnownColumns earlier, StructType later, FileOptions options) {
    return parts(earlier.schema(), later).stream()
        .filter(part -> part.is == Primitive.STRING && part.was != Primitive.STRING)
        .filter(
            part ->
                earlier.isText() && Inference.isTyped(part.was) && isLost(part, earlier, options))
        .map(Part::column)
        .distinct()
        .toList();
  }

  private static boolean isLost(Part part, KnownColumns earlier, FileOptions options) {
    List<String> known = earlier.lostText().paths;
    if (known == null) {
      return !hasOneSpelling(part.was, earlier, options)
          || (part.is != Primitive.STRING
              && earlier.format() != FileFormat.JSON
              && isDeclared(part, options));
    }
    boolean watched =
        TypeRules.isNumeric(part.was)
            || TypeRules.isDateOrTime(part.was)
            || part.was == Primitive.BOOLEAN;
    return !watched || known.contains(part.path);
  }

  /** Whether inference gives the type only to values that are written as a cast writes them. */
  private static boolean hasOneSpelling(DataType type, KnownColumns columns, FileOptions options) {
    boolean json = columns.format() == FileFormat.JSON;
    return type == Primitive.BIGINT
        || (json && (isIntegral(type) || type == Primitive.BOOLEAN))
        || (type == Primitive.DATE && options.times().date() == null);
  }

  /** A declared type takes other spellings too. */
  private static boolean isDeclared(Part part, FileOptions options) {
    return options.schema() != null
        || options.hints().keySet().stream()
            .anyMatch(path -> path.get(0).equalsIgnoreCase(part.column));
  }

  private static boolean isIntegral(DataType type) {
    return type instanceof Primitive primitive && primitive.isIntegral();
  }

  private static List<Part> parts(StructType earlier, StructType later) {
    List<Part> parts = new ArrayList<>();
    for (Field was : earlier.fields()) {
      int at = later.indexOf(was.name());
      if (at >= 0) {
        add(
            new Part(was.name(), StructType.fold(was.name()), was.type(), later.field(at).type()),
            parts);
      }
    }
    return parts;
  }

  private static void add(Part part, List<Part> parts) {
    if (part.was instanceof StructType was && part.is instanceof StructType is) {
      parts(was, is)
          .forEach(
              member ->
                  parts.add(
                      new Part(part.column, part.path + "." + member.path, member.was, member.is)));
    } else if (part.was instanceof ArrayType was && part.is instanceof ArrayType is) {
      add(new Part(part.column, part.path + ".element", was.element(), is.element()), parts);
    } else if (part.was instanceof MapType was && part.is instanceof MapType is) {
      add(new Part(part.column, part.path, was.key(), is.key()), parts);
      add(new Part(part.column, part.path, was.value(), is.value()), parts);
    } else {
      parts.add(part);
    }
  }
}
