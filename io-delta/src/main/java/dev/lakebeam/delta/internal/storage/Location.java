package dev.lakebeam.delta.internal.storage;

import dev.lakebeam.delta.internal.storage.Storage.Entry;
import dev.lakebeam.sdk.DefinitionException;
import java.io.IOException;
import java.io.OutputStream;
import java.io.Serializable;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** A file or folder: an absolute path with no closing slash, and the storage that holds it. */
public record Location(Storage storage, String path) implements Serializable {
  private static final int PUT_TRIES = 3;
  private static final Pattern HAS_SCHEME = Pattern.compile("^[a-zA-Z][a-zA-Z0-9+.-]+:/");

  /**
   * The location that a user wrote. A relative path starts at the working folder.
   *
   * @param settings Hadoop's settings, for a path whose scheme is not {@code file}
   */
  public static Location of(String text, Map<String, String> settings) {
    String local = text.replaceFirst("^file:(//)?", "");
    if (HAS_SCHEME.matcher(local).find()) {
      throw new DefinitionException("no file system is available for " + text);
    }
    return of(Path.of(local));
  }

  public static Location of(Path local) {
    return new Location(LocalStorage.INSTANCE, local.toAbsolutePath().normalize().toString());
  }

  public static boolean isAbsolute(String text) {
    return text.startsWith("/") || HAS_SCHEME.matcher(text).find();
  }

  /** Another absolute path, reached with the same settings. */
  public Location at(String absolute) {
    return of(absolute, Map.of());
  }

  /** A location below this one. The caller escapes whatever part comes from data. */
  public Location resolve(String relative) {
    return new Location(storage, path.endsWith("/") ? path + relative : path + "/" + relative);
  }

  /** The way from this folder to another location, relative if they share a file system. */
  public String pathTo(Location other) {
    String up = "";
    for (Location from = this; !from.equals(from.parent()); from = from.parent()) {
      if ((other.path + "/").startsWith(from.path + "/")) {
        return up + "." + other.path.substring(from.path.length());
      }
      up += "../";
    }
    return other.path;
  }

  /** The location that a result of {@link #pathTo} leads to. */
  public Location follow(String way) {
    if (way.startsWith("../")) {
      return parent().follow(way.substring("../".length()));
    }
    return isAbsolute(way) ? at(way) : new Location(storage, path + way.substring(".".length()));
  }

  public Location parent() {
    return new Location(storage, path.substring(0, Math.max(1, path.lastIndexOf('/'))));
  }

  public String name() {
    return path.substring(path.lastIndexOf('/') + 1);
  }

  public RandomInput open() throws IOException {
    return storage.open(path);
  }

  public byte[] readAll() throws IOException {
    try (RandomInput input = open()) {
      return input.read(0, Math.toIntExact(input.size()));
    }
  }

  /** Starts a file that is durable once closed. */
  public OutputStream create() throws IOException {
    return storage.create(path, true);
  }

  /** Starts a file that is of no use once the run has ended. */
  public OutputStream createScratch() throws IOException {
    return storage.create(path, false);
  }

  public boolean putIfAbsent(byte[] content) throws IOException {
    return storage.putIfAbsent(path, content);
  }

  /**
   * Puts content that no rival could write, and tells whether the file holds it. A write that fails
   * may have landed, or may still, so it is repeated with the same bytes and the file is read back.
   */
  public boolean putUnique(byte[] content) throws IOException {
    for (int tries = 1; ; tries++) {
      try {
        return putIfAbsent(content) || Arrays.equals(readAll(), content);
      } catch (IOException unknown) {
        if (tries == PUT_TRIES) {
          throw unknown;
        }
      }
    }
  }

  public void put(byte[] content) throws IOException {
    storage.put(path, content);
  }

  public List<Entry> list() throws IOException {
    return storage.list(path);
  }

  public Entry describe() throws IOException {
    return storage.describe(path);
  }

  public boolean exists() throws IOException {
    try {
      describe();
      return true;
    } catch (NoSuchFileException missing) {
      return false;
    }
  }

  public void delete() throws IOException {
    storage.delete(path);
  }

  /** Deletes a folder and all that it holds. */
  public void deleteTree() throws IOException {
    for (Entry entry : list()) {
      if (entry.folder()) {
        resolve(entry.name()).deleteTree();
      } else {
        resolve(entry.name()).delete();
      }
    }
    delete();
  }

  @Override
  public String toString() {
    return path;
  }
}
