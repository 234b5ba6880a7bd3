package dev.lakebeam.transforms.internal.source.files;

import dev.lakebeam.delta.internal.log.TableSchema;
import dev.lakebeam.sdk.internal.json.Findings;
import dev.lakebeam.sdk.internal.json.JsonObject;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.transforms.internal.source.SourceOptions;
import java.io.Serializable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What reading has established so far.
 *
 * @param fromFolders the columns of the schema that folders' names give
 * @param header the names in the header of every CSV file so far; none if they differ or are not
 *     known
 * @param lostText of the values that a stream has read
 */
record KnownColumns(
    @Nullable FileFormat format,
    StructType schema,
    List<String> fromFolders,
    Findings findings,
    List<String> header,
    LostText lostText)
    implements Serializable {
  static final KnownColumns NONE =
      new KnownColumns(null, StructType.EMPTY, List.of(), Findings.NONE, List.of(), LostText.NONE);

  static KnownColumns parse(JsonObject json) {
    return json.has("format")
        ? new KnownColumns(
            SourceOptions.oneOf(json.string("format"), FileFormat.values()),
            TableSchema.typeFromJson(json.string("schema")),
            json.list("fromFolders", String.class),
            Findings.of(json.object("findings")),
            json.list("header", String.class),
            new LostText(json.has("lostText") ? json.list("lostText", String.class) : null))
        : NONE;
  }

  JsonObject toJson() {
    return format == null
        ? new JsonObject()
        : new JsonObject()
            .put("format", format.toString())
            .put("schema", TableSchema.toJson(schema))
            .put("fromFolders", fromFolders)
            .put("header", header.isEmpty() ? null : header)
            .put("lostText", lostText.paths())
            .put("findings", findings.byPath().isEmpty() ? null : findings.toJson());
  }

  KnownColumns with(StructType columns, Findings found) {
    return new KnownColumns(format, columns, fromFolders, found, header, lostText);
  }

  KnownColumns withHeader(List<String> names) {
    return new KnownColumns(format, schema, fromFolders, findings, names, lostText);
  }

  KnownColumns with(LostText lost) {
    return new KnownColumns(format, schema, fromFolders, findings, header, lost);
  }

  /** The names of the columns that come from within the files. */
  List<String> inFiles() {
    return schema.names().stream().filter(name -> !isFromFolder(name)).toList();
  }

  /** Whether the files are text, as they are taken to be until one has shown columns. */
  boolean isText() {
    return format == null || !format.isTyped();
  }

  boolean isFromFolder(String name) {
    return fromFolders.stream().anyMatch(name::equalsIgnoreCase);
  }
}
