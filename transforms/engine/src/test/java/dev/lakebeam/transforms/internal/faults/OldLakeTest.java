package dev.lakebeam.transforms.internal.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakebeam.sdk.TableOutcome;
import dev.lakebeam.sdk.internal.storage.FaultyStorage;
import dev.lakebeam.sdk.internal.storage.FaultyStorage.Fault;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.transforms.internal.refresh.TestLake;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Opens lakes that a release wrote, and carries them on. Each was left after two deliveries, by a
 * run that died with its batch decided and not yet in every table. An archive is never changed: a
 * new format adds one, made by {@link #main}.
 */
class OldLakeTest {
  private static final List<Scenario> SCENARIOS =
      List.of(
          Scenario.APPEND,
          Scenario.CHAIN,
          Scenario.SCD1,
          Scenario.SCD2_REWRITTEN,
          Scenario.SNAPSHOTS,
          Scenario.REPLACE_USING,
          Scenario.MULTIPLEX);

  /** Stands, in manifests, for the folder that holds the input. */
  private static final String HOME = "@home@";

  @TempDir Path folder;

  /** Writes the archive that the argument names, with this version's formats. */
  public static void main(String[] args) throws IOException {
    FaultyStorage storage = new FaultyStorage();
    Path work = Files.createTempDirectory("lakes");
    try (FileSystem archive = FileSystems.newFileSystem(Path.of(args[0]), Map.of("create", true))) {
      for (Scenario scenario : SCENARIOS) {
        Path own = interrupted(scenario, work, storage);
        copy(own, archive.getPath("/" + scenario), own.toString(), HOME);
      }
    } finally {
      Location.of(work).deleteTree();
    }
  }

  /** Crashes ever later, until the batch is decided or there is no write left. */
  private static Path interrupted(Scenario scenario, Path work, FaultyStorage storage)
      throws IOException {
    for (int write = 0; ; write++) {
      TestLake lake = scenario.after(1, work, storage);
      Scenario.deliver(lake, 1);
      Path own = lake.input("").getParent();
      long before = decisions(own);
      if (!storage.run(Fault.CRASH_AFTER, write, lake::refresh) || decisions(own) > before) {
        return own;
      }
    }
  }

  private static long decisions(Path own) throws IOException {
    try (Stream<Path> files = Files.walk(own)) {
      return files
          .filter(file -> file.toString().matches(".*/(t/_delta_log|decisions)/\\d+\\.json"))
          .count();
    }
  }

  private static void copy(Path from, Path to, String oldHome, String newHome) throws IOException {
    try (Stream<Path> files = Files.walk(from)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        Path copy = to.resolve(from.relativize(file).toString());
        Files.createDirectories(copy.getParent());
        if (file.toString().endsWith(".json")) {
          Files.writeString(copy, Files.readString(file).replace(oldHome, newHome));
        } else {
          Files.copy(file, copy);
        }
      }
    }
  }

  @Test
  void anOldTableTakesEditsAndItsQuarantineIsReplayed() throws Exception {
    TestLake lake = oldAppendingLake();
    Files.delete(lake.input("0.csv"));
    String flow =
        "; CREATE FLOW %s AS INSERT INTO t BY NAME SELECT * FROM STREAM read_files('@in', format => 'csv') WHERE %s";
    lake.declare(
        "CREATE STREAMING TABLE t PARTITIONED BY (op)"
            + flow.formatted("low", "k < 3")
            + flow.formatted("high", "k >= 3"));
    Scenario.deliver(lake, 2);
    lake.refresh();

    assertThat(lake.execute("REPLAY QUARANTINE OF t")).containsExactly("2|0|0");
    assertThat(lake.select("SELECT count(*) FROM t")).containsExactly("13");
  }

  @Test
  void aFileThatWasReadWithNoChecksumGetsOneAndMayThenGrow() throws Exception {
    TestLake lake = oldAppendingLake();
    // The archive has lost the file's time, which is remembered after its path and size.
    Path memory =
        lake.input("")
            .resolveSibling(
                "lake/t/_lakebeam/state/files-1.1849ffc3-0cd5-477d-87a5-ec76a11e3c6a.gz");
    try (DataInputStream in =
        new DataInputStream(new GZIPInputStream(Files.newInputStream(memory)))) {
      in.skipNBytes(Integer.BYTES);
      Path file = lake.input(in.readUTF());
      in.skipNBytes(Long.BYTES);
      Files.setLastModifiedTime(file, FileTime.fromMillis(in.readLong()));
    }
    Scenario.deliver(lake, 2);
    lake.refresh();
    int before = lake.rows("t").size();

    String first = Files.readAllLines(lake.input("0.csv")).get(1);
    Files.writeString(lake.input("0.csv"), first + "\n", StandardOpenOption.APPEND);
    lake.refresh();
    assertThat(lake.rows("t")).hasSize(before + 1);
  }

  @Test
  void oneThatGrewBeforeItGotAChecksumIsKnownByItsRows() throws Exception {
    TestLake lake = oldAppendingLake();
    List<String> expected =
        new ArrayList<>(Scenario.APPEND.after(2, folder, new FaultyStorage()).rows("t"));
    Files.writeString(lake.input("0.csv"), "7,g,5,I\n", StandardOpenOption.APPEND);
    Files.writeString(lake.input("1.csv"), "8,h,5,I\n", StandardOpenOption.APPEND);
    expected.addAll(List.of("7|g|5|I|null", "8|h|5|I|null"));

    assertThat(lake.refresh().get("t").notices()).singleElement().asString().contains("grown");
    assertThat(lake.rows("t")).containsExactlyInAnyOrderElementsOf(expected);
    assertThat(lake.refresh().get("t").notices()).isEmpty();
    assertThat(lake.rows("t")).hasSameSizeAs(expected);
  }

  @Test
  void andOneThatWasWrittenAnewIsNotTakenForGrown() throws Exception {
    TestLake lake = oldAppendingLake();
    List<String> expected =
        new ArrayList<>(Scenario.APPEND.after(2, folder, new FaultyStorage()).rows("t"));
    // The old size ends a line again, and the line after it has been read.
    lake.write("0.csv", "k,v,seq,op", "0,z,5,I", "1,a,5,I", "2,b,5,I", "4,zbad,5,I", "3,c,5,I");
    Files.writeString(lake.input("1.csv"), "8,h,5,I\n", StandardOpenOption.APPEND);
    expected.add("8|h|5|I|null");
    lake.refresh();

    TableOutcome again = lake.refresh().get("t");
    assertThat(again.status()).isEqualTo(TableOutcome.Status.UP_TO_DATE);
    assertThat(again.notices()).singleElement().asString().contains("0.csv changed");
    assertThat(lake.rows("t")).containsExactlyInAnyOrderElementsOf(expected);
  }

  @Test
  void norIsTheTimeOfReadingHeldAgainstIt() throws Exception {
    TestLake lake = new TestLake(folder);
    lake.declare(
        "CREATE STREAMING TABLE t AS SELECT *, now() AS read_at FROM STREAM read_files('@in')");
    lake.write("a.json", "{\"id\":1}").write("b.json", "{\"id\":2}").refresh();
    forgetChecksums(folder.resolve("lake/t/_lakebeam/state"));

    lake.write("a.json", "{\"id\":1}", "{\"id\":3}");
    Files.writeString(lake.input("b.json"), "{\"id\":4}\n{\"id\":2}\n");
    lake.refresh();

    assertThat(lake.select("SELECT id FROM t")).containsExactlyInAnyOrder("1", "2", "3");
  }

  /** Rewrites the lists of files read in the format of 0.1. */
  private static void forgetChecksums(Path state) throws IOException {
    try (Stream<Path> files = Files.list(state)) {
      for (Path file : files.toList()) {
        try (DataInputStream in =
                new DataInputStream(
                    new GZIPInputStream(new ByteArrayInputStream(Files.readAllBytes(file))));
            DataOutputStream out =
                new DataOutputStream(new GZIPOutputStream(Files.newOutputStream(file)))) {
          in.readInt();
          out.writeInt(1);
          for (int entry = 0; entry < 2; entry++) {
            out.writeUTF(in.readUTF());
            out.write(in.readNBytes(2 * Long.BYTES + 1));
            in.skipNBytes(in.readInt());
          }
        }
      }
    }
  }

  private TestLake oldAppendingLake() throws Exception {
    TestLake lake = Scenario.APPEND.after(0, folder, new FaultyStorage());
    Path own = lake.input("").getParent();
    try (FileSystem archive =
        FileSystems.newFileSystem(Path.of(getClass().getResource("/lakes-0.1.zip").toURI()))) {
      copy(archive.getPath("/" + Scenario.APPEND), own, HOME, own.toString());
    }
    return lake;
  }

  @ParameterizedTest
  @ValueSource(strings = "/lakes-0.1.zip")
  void theyEndAsNewOnesDo(String name) throws Exception {
    FaultyStorage storage = new FaultyStorage();
    try (FileSystem archive =
        FileSystems.newFileSystem(Path.of(getClass().getResource(name).toURI()))) {
      for (Scenario scenario : SCENARIOS) {
        TestLake lake = scenario.after(0, folder, storage);
        Path own = lake.input("").getParent();
        copy(archive.getPath("/" + scenario), own, HOME, own.toString());
        // Gone, so that nothing but the stored rows and state can stand in for it.
        if (scenario != Scenario.SNAPSHOTS) {
          Files.delete(lake.input("0.csv"));
        }

        Scenario.deliver(lake, 2);
        lake.refresh();

        assertThat(Scenario.contents(lake))
            .as("%s", scenario)
            .isEqualTo(Scenario.contents(scenario.after(Scenario.DELIVERIES, folder, storage)));
      }
    }
  }
}
