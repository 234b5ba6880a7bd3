package dev.lakebeam.transforms.internal.source.files;

import static dev.lakebeam.sdk.internal.batch.Batches.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakebeam.delta.internal.parquet.ParquetWriter;
import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.source.SkipHint;
import dev.lakebeam.sdk.internal.sql.Sql;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.transforms.internal.source.files.TestInput.Read;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.file.CodecFactory;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecordBuilder;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TypedFilesTest {
  private static final String AVRO_SCHEMA =
      """
      {"type": "record", "name": "r", "fields": [
        {"name": "id", "type": ["null", "int"]},
        {"name": "at", "type": {"type": "long", "logicalType": "timestamp-millis"}},
        {"name": "price", "type": {"type": "bytes", "logicalType": "decimal", "precision": 5, "scale": 2}},
        {"name": "tags", "type": {"type": "map", "values": {"type": "array", "items": "string"}}},
        {"name": "either", "type": ["null", "string", "boolean"]}]}
      """;

  private TestInput input;

  @BeforeEach
  void start(@TempDir Path root) {
    input = new TestInput(root);
  }

  private void parquet(String name, String columns, List<List<Object>> rows) throws IOException {
    StructType schema = Sql.columns(columns);
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ParquetWriter writer = new ParquetWriter(bytes, schema)) {
      writer.write(Batch.of(schema, rows));
      writer.finish();
    }
    input.write(name, bytes.toByteArray());
  }

  private static byte[] avro() throws IOException {
    Schema schema = new Schema.Parser().parse(AVRO_SCHEMA);
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (DataFileWriter<Object> writer = new DataFileWriter<>(new GenericDatumWriter<>(schema))) {
      writer.setCodec(CodecFactory.deflateCodec(1)).create(schema, bytes);
      for (Integer id : Arrays.asList(1, null)) {
        writer.append(
            new GenericRecordBuilder(schema)
                .set("id", id)
                .set("at", 1000L)
                .set("price", ByteBuffer.wrap(new byte[] {125}))
                .set("tags", Map.of("k", List.of("v")))
                .set("either", true)
                .build());
        writer.sync();
      }
    }
    return bytes.toByteArray();
  }

  @Test
  void parquetFilesMeetInTheWiderTypeAndLaterMisfitsAreRescued() throws IOException {
    parquet("1.parquet", "id INT, s STRUCT<a: FLOAT>", List.of(row(1, row(0.5))));
    parquet(
        "k=x/2.parquet", "s STRUCT<b: INT, A: DOUBLE>, ID BIGINT", List.of(row(row(2, 1.5), 2)));
    Read first = input.stream("");
    assertThat(first.rows)
        .containsExactly("{'id':1,'s':{'a':0.5}}", "{'id':2,'s':{'a':1.5,'b':2},'k':'x'}");
    assertThat(first.places()).containsExactly("1.parquet, row 1", "2.parquet, row 1");
    parquet("3.parquet", "id STRING, s STRUCT<b: BIGINT>", List.of(row("x", row(3))));
    assertThat(input.stream("").rows).containsExactly("{'s':{'b':3},'_rescued_data':'{'id':'x'}'}");
  }

  @Test
  void aDeclaredSchemaQuarantinesWholeParquetRows() throws IOException {
    parquet("1.parquet", "id BIGINT, other STRING", List.of(row(1, "a"), row(1L << 40, "b")));
    Read read = input.stream("schema => 'id INT'");
    assertThat(read.rows).containsExactly("{'id':1}");
    assertThat(read.rejects)
        .containsExactly("type_mismatch 1.parquet, row 2 {\"id\":1099511627776,\"other\":\"b\"}");
  }

  @Test
  void avroKeepsItsLogicalTypes() throws IOException {
    Read read = input.write("a.avro", avro()).stream("");
    assertThat(read.schema()).startsWith("id: INT, at: TIMESTAMP, price: DECIMAL(5,2), tags: MAP<");
    assertThat(read.rows).hasSize(2);
    assertThat(read.rows.get(0))
        .contains("'id':1", "1970-01-01T00:00:01", "1.25", "{'k':['v']}", "{'member1':true}");
  }

  @Test
  void aDamagedFileIsNamedAndNotReadInPart() throws IOException {
    byte[] whole = avro();
    for (int length : new int[] {2, 30, whole.length - 20, whole.length - 1}) {
      input.write("a.avro", Arrays.copyOf(whole, length));
      assertThatThrownBy(() -> input.stream(""))
          .isInstanceOf(DataException.class)
          .hasMessageContaining("a.avro");
    }
    assertThatThrownBy(() -> input.stream("format => 'parquet'"))
        .isInstanceOf(DataException.class)
        .hasMessageContaining("a.avro");
  }

  @Test
  void aLaterTypeIsNeverRoundedOrReinterpreted() throws IOException {
    parquet("1.parquet", "f FLOAT, at TIMESTAMP, s STRING", List.of(row(0.5, 0L, "x")));
    input.stream("");
    parquet(
        "2.parquet",
        "f DOUBLE, at BIGINT, s BINARY",
        List.of(row(0.123456789012, 5L, new byte[] {'o', 'k'})));
    assertThat(input.stream("").rows)
        .containsExactly("{'f':0.123456789012,'s':'ok','_rescued_data':'{'at':5}'}");
  }

  @Test
  void parquetCutAtRowGroupsGivesEachRowOnceWithItsNumber() throws IOException {
    StructType schema = Sql.columns("id BIGINT");
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ParquetWriter writer = new ParquetWriter(bytes, schema)) {
      for (long id = 1; id <= 5; id += 2) {
        writer.write(Batch.of(schema, List.of(row(id), row(id + 1))));
        writer.endRowGroup();
      }
      writer.finish();
    }
    Read whole = input.write("a.parquet", bytes.toByteArray()).stream("schema => 'id BIGINT'");
    FileSource source = (FileSource) whole.opened.source();
    List<FilePiece> pieces = source.reader().cut(source.files(), 1, 0);
    Read cut = new Read();
    for (FilePiece piece : pieces) {
      new FileSlice(source.reader(), List.of(piece), schema, null, null, schema, SkipHint.NONE)
          .read(cut);
    }
    assertThat(pieces).hasSize(3);
    assertThat(cut.rows).hasSize(6).isEqualTo(whole.rows);
    assertThat(cut.places()).isEqualTo(whole.places()).endsWith("a.parquet, row 6");
  }

  @Test
  void ofTwoFieldsThatDifferInCaseTheSecondIsRescued() throws IOException {
    Schema schema =
        SchemaBuilder.record("r").fields().requiredInt("a").requiredInt("A").endRecord();
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (DataFileWriter<Object> writer = new DataFileWriter<>(new GenericDatumWriter<>(schema))) {
      writer
          .create(schema, bytes)
          .append(new GenericRecordBuilder(schema).set("a", 1).set("A", 2).build());
    }
    assertThat(input.write("a.avro", bytes.toByteArray()).stream("").rows)
        .containsExactly("{'a':1,'_rescued_data':'{'A':2}'}");
  }
}
