package dev.lakebeam.sdk.internal.work;

import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.LakebeamException;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.BatchCodec;
import dev.lakebeam.sdk.internal.work.Parcel.Kind;
import java.io.Closeable;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.beam.sdk.values.KV;
import org.jspecify.annotations.Nullable;

/**
 * The three things that happen to a {@link Work} in a round, in terms of addressed parcels: its
 * tasks are handed out, each runs, and their reports decide what follows.
 */
final class Worker implements Closeable {
  /** Smaller content is cheaper to keep than to page. */
  private static final int SMALLEST_PAGE = 4 << 10;

  /** What a task receives past this much waits in a temporary file. */
  private static final long MOST_RECEIVED_BYTES = 2 * Partition.TARGET_BYTES;

  /** Divides a work's name from the rest of an address, which never holds it. */
  private static final char DIVIDER = '\n';

  private static final Pattern PARTITION_INDEX = Pattern.compile("#(\\d+)\\+?\\z");
  private static final int KEYS_IN_PROCESS = 128;

  private final WorkOptions.Site site;
  private final @Nullable HeldValues held;
  private final List<PageFile> pageFiles = new ArrayList<>();
  private @Nullable PageFile current;

  /** Takes parcels with their addresses. */
  interface Post extends BiConsumer<String, Parcel> {}

  /**
   * @param held keeps the steps and reports between rounds, which are otherwise serialized
   */
  Worker(WorkOptions.Site site, @Nullable HeldValues held) {
    this.site = site;
    this.held = held;
  }

  /** A post for batches that sends them back to their work, with the reports. */
  static Post enclosing(Post reports) {
    return (address, batch) -> reports.accept(nameIn(address), Parcel.enclosing(address, batch));
  }

  /**
   * A post for a runner in one process, whose time grows with the square of its keys: partitions
   * past the first few share those keys, and their parcels enclose their addresses.
   */
  Post sharingKeys(Post post) {
    if (site != WorkOptions.Site.PROCESS) {
      return post;
    }
    return (address, parcel) -> {
      Matcher index = PARTITION_INDEX.matcher(address);
      int number = index.find() ? Integer.parseInt(index.group(1)) : 0;
      if (number < KEYS_IN_PROCESS) {
        post.accept(address, parcel);
      } else {
        post.accept(
            address.substring(0, index.start(1))
                + number % KEYS_IN_PROCESS
                + address.substring(index.end(1)),
            Parcel.enclosing(address, parcel));
      }
    };
  }

  /** Runs the tasks of a key that {@link #sharingKeys} posted to. */
  void runShared(String key, Iterable<Parcel> parcels, Post reports, Post batches)
      throws IOException {
    if (site != WorkOptions.Site.PROCESS) {
      run(key, parcels, reports, batches);
      return;
    }
    Posted posted = new Posted();
    for (Parcel parcel : parcels) {
      KV<String, Parcel> own =
          parcel.kind() == Kind.ENCLOSED ? parcel.enclosed() : KV.of(key, parcel);
      posted.accept(own.getKey(), own.getValue());
    }
    for (Map.Entry<String, List<Parcel>> mail : posted.byAddress.entrySet()) {
      run(mail.getKey(), mail.getValue(), reports, batches);
    }
  }

  static String nameIn(String address) {
    return address.substring(0, address.lastIndexOf(DIVIDER));
  }

  /**
   * Hands out the work's next round that has something to spread. Rounds of one task whose input is
   * at hand run here first, which spares small work the shuffles.
   *
   * @return the work if it ended here, and otherwise null
   */
  <T> @Nullable Work<T> proceed(String name, Advanced<T> start, Post post) throws IOException {
    Work<T> work = start.work();
    // Batches may be on their way to the first round. If that runs here, no later one may get them.
    Post apart = (address, parcel) -> post.accept(address + "+", parcel);
    HeldParcels sent = null;
    while (work instanceof Work.Round<T> round && round.tasks().size() == 1) {
      Task<?> task = round.tasks().get(0);
      Partition partition = task.partition();
      if (sent == null ? partition != null : !sent.holdsAll()) {
        break;
      }
      List<Parcel> received =
          sent == null || partition == null ? List.of() : sent.heldFor(address(name, partition));
      HeldParcels next = new HeldParcels(apart);
      Work<?> report = attempt(task, shuffle(name, received, next));
      if (sent != null) {
        sent.release();
      }
      sent = next;
      work = round.next().attempt(List.of(report));
    }
    if (work instanceof Work.Round<T> round) {
      if (sent != null) {
        sent.flush();
      }
      int due = start.sent() + (sent == null ? 0 : sent.posted());
      handOut(name, round, due, sent == null ? post : apart);
      return null;
    }
    if (sent != null) {
      sent.release();
    }
    endPageFile();
    return work;
  }

  /**
   * Addresses each task to its partition, and the rest of the work to itself.
   *
   * @param due how many batches were sent to this round
   */
  void handOut(String name, Work.Round<?> round, int due, Post post) throws IOException {
    for (int i = 0; i < round.tasks().size(); i++) {
      Task<?> task = round.tasks().get(i);
      Partition partition = Objects.requireNonNullElse(task.partition(), new Partition("", i));
      post.accept(address(name, partition), page(Parcel.of(Kind.TASK, i, task)));
    }
    int tasks = round.tasks().size();
    post.accept(name + DIVIDER, parcelOf(Kind.NEXT, Kind.HELD_NEXT, tasks, round.next()));
    count(Kind.DUE, due, name + DIVIDER, post);
    endPageFile();
  }

  /**
   * Runs the task at an address, if there is one.
   *
   * @param reports takes what goes back to the work, under its name
   * @param batches takes what goes to the next round's tasks
   */
  void run(String address, Iterable<Parcel> parcels, Post reports, Post batches)
      throws IOException {
    String name = nameIn(address);
    List<Parcel> received = new ArrayList<>();
    long bytes = 0;
    List<Parcel> tasks = new ArrayList<>();
    for (Parcel parcel : parcels) {
      switch (parcel.kind()) {
        case BATCH -> {
          bytes += parcel.bytes().length;
          received.add(bytes > MOST_RECEIVED_BYTES ? toFile(parcel) : parcel);
        }
        case TASK -> tasks.add(parcel);
        default -> reports.accept(name, parcel);
      }
    }
    count(Kind.ARRIVED, received.size(), name, reports);
    for (Parcel task : tasks) {
      AtomicInteger sent = new AtomicInteger();
      Post counted =
          (to, batch) -> {
            sent.incrementAndGet();
            batches.accept(to, batch);
          };
      Work<?> report = attempt((Task<?>) task.value(), shuffle(name, received, counted));
      count(Kind.SENT, sent.get(), name, reports);
      reports.accept(name, parcelOf(Kind.REPORT, Kind.HELD_REPORT, task.number(), report));
      task.release();
    }
    for (Parcel parcel : received) {
      parcel.release();
    }
    endPageFile();
  }

  private Parcel parcelOf(Kind copied, Kind referred, int number, Serializable value)
      throws IOException {
    return held != null && HeldValues.hasRoom()
        ? new Parcel(referred, number, false, held.hold(value))
        : page(Parcel.of(copied, number, value));
  }

  private static void count(Kind kind, int batches, String address, Post post) {
    if (batches > 0) {
      post.accept(address, Parcel.counting(kind, batches));
    }
  }

  @Override
  public void close() throws IOException {
    if (held != null) {
      held.discard();
    }
    for (PageFile file : pageFiles) {
      file.discard();
    }
  }

  private static Work<?> attempt(Task<?> task, Shuffle shuffle) throws IOException {
    try {
      return Work.done(task.run(shuffle));
    } catch (LakebeamException problem) {
      return new Work.Failed<>(problem);
    } catch (NoSuchFileException gone) {
      // Unlike other storage errors, this one would meet every retry.
      return new Work.Failed<>(
          new DataException(
              gone.getFile() + " was removed after the refresh was planned. Run again."));
    }
  }

  private Shuffle shuffle(String name, List<Parcel> received, Post batches) {
    return new Shuffle() {
      @Override
      public Iterable<Batch> received(int channel) {
        return () ->
            received.stream()
                .filter(parcel -> parcel.number() == channel)
                .map(parcel -> BatchCodec.decode(parcel.content()))
                .iterator();
      }

      @Override
      public void send(Partition partition, int channel, Batch batch) throws IOException {
        Parcel parcel = new Parcel(Kind.BATCH, channel, false, BatchCodec.encode(batch));
        batches.accept(address(name, partition), page(parcel));
      }

      @Override
      public boolean hasRoom() {
        return site != WorkOptions.Site.STORAGE;
      }
    };
  }

  private static String address(String name, Partition partition) {
    return name + DIVIDER + partition.exchange().replace(DIVIDER, ' ') + "#" + partition.index();
  }

  private Parcel page(Parcel parcel) throws IOException {
    return site == WorkOptions.Site.PROCESS ? toFile(parcel) : parcel;
  }

  /** The file can be read only by this process. */
  private Parcel toFile(Parcel parcel) throws IOException {
    if (parcel.bytes().length < SMALLEST_PAGE) {
      return parcel;
    }
    if (current == null) {
      current = PageFile.create();
      pageFiles.removeIf(PageFile::isDiscarded);
      pageFiles.add(current);
    }
    return new Parcel(parcel.kind(), parcel.number(), true, current.write(parcel.bytes()));
  }

  private void endPageFile() throws IOException {
    if (current != null) {
      current.leave();
      current = null;
    }
  }
}
