package dev.lakebeam.templates.examples;

import static dev.lakebeam.templates.examples.LoansFromParquet.CHANGE;

import java.io.IOException;
import java.nio.channels.WritableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.beam.sdk.io.parquet.ParquetIO;
import org.jspecify.annotations.Nullable;

/** Writes two change sets for {@link LoansFromParquet}, with late, repeated and bad changes. */
public final class SampleLoanChanges {
  private SampleLoanChanges() {}

  /** Takes the folder to write to. */
  public static void main(String... arguments) throws IOException {
    if (arguments.length != 1) {
      throw new IllegalArgumentException("Give the folder to write the change sets to");
    }
    Path folder = Files.createDirectories(Path.of(arguments[0]));
    write(
        folder.resolve("monday.parquet"),
        change(1, "open", 500_000L, "I", 10),
        change(2, "open", 120_000L, "I", 11),
        change(3, "open", 80_000L, "I", 12),
        change(1, "open", 450_000L, "U", 14));
    write(
        folder.resolve("tuesday.parquet"),
        change(1, "in arrears", 500_000L, "U", 13),
        change(2, "open", 120_000L, "I", 11),
        change(2, null, null, "D", 15),
        change(3, "repaid", 0L, "U", 16),
        change(4, "open", -1L, "I", 17));
  }

  private static GenericRecord change(
      long loan, @Nullable String status, @Nullable Long cents, String operation, long position) {
    return new GenericRecordBuilder(CHANGE)
        .set("loan_id", loan)
        .set("status", status)
        .set("balance_cents", cents)
        .set("op", operation)
        .set("lsn", position)
        .build();
  }

  private static void write(Path file, GenericRecord... changes) throws IOException {
    ParquetIO.Sink sink = ParquetIO.sink(CHANGE);
    try (WritableByteChannel channel =
        Files.newByteChannel(file, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
      sink.open(channel);
      for (GenericRecord change : changes) {
        sink.write(change);
      }
      sink.flush();
    }
  }
}
