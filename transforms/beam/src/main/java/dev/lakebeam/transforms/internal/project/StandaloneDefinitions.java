package dev.lakebeam.transforms.internal.project;

import dev.lakebeam.delta.internal.log.DeltaLog;
import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.LakebeamException;
import dev.lakebeam.sdk.internal.definition.Owner;
import dev.lakebeam.sdk.internal.definition.PipelineDefinition;
import dev.lakebeam.sdk.internal.definition.TableDefinition;
import dev.lakebeam.sdk.internal.definition.ViewDefinition;
import dev.lakebeam.sdk.internal.expr.SqlSettings;
import dev.lakebeam.sdk.internal.json.JsonObject;
import dev.lakebeam.sdk.internal.sql.ast.Relation;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.storage.Storage;
import dev.lakebeam.transforms.internal.target.Lake;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;

/** The definitions of a storage's standalone tables and stored views, a file each. */
public record StandaloneDefinitions(Lake lake) {
  /** The pipeline that all the standalone tables of a storage belong to. */
  public static final Owner OWNER = new Owner("standalone", true, "");

  private static final String SUFFIX = ".json";

  /** While a table is renamed or dropped: its new name, or nothing. */
  private static final String BECOMES = "becomes";

  /** A change to a table. */
  public interface Change {
    void run() throws IOException;
  }

  /** Gives definitions when their pipeline is parsed. */
  public interface Listing {
    List<StandaloneDefinition> get() throws IOException;
  }

  /** In the order of their names. */
  public List<StandaloneDefinition> all() throws IOException {
    Map<String, StandaloneDefinition> all = new TreeMap<>();
    for (Storage.Entry entry : lake.own("definitions").listIfAny()) {
      if (entry.name().endsWith(SUFFIX) && !entry.name().startsWith(".")) {
        String name = entry.name().substring(0, entry.name().length() - SUFFIX.length());
        StandaloneDefinition stored = StandaloneDefinition.parse(name, fileOf(name).readAll());
        String becomes = stored.json().stringOrNull(BECOMES);
        if (becomes == null || hasTable(name)) {
          all.put(name, stored.with(BECOMES, null));
        } else if (!becomes.isEmpty()) {
          all.putIfAbsent(
              becomes, new StandaloneDefinition(becomes, stored.json()).with(BECOMES, null));
        }
      }
    }
    return List.copyOf(all.values());
  }

  public Optional<StandaloneDefinition> find(Relation.Table table) throws IOException {
    return all().stream()
        .filter(it -> !table.byPath() && it.name().equals(table.name()))
        .findFirst();
  }

  public List<ViewDefinition> views() throws IOException {
    return all().stream()
        .filter(StandaloneDefinition::isView)
        .map(StandaloneDefinition::view)
        .toList();
  }

  /**
   * The pipeline with the stored views that it reads. Throws if it declares a name that is taken.
   */
  public PipelineDefinition completed(PipelineDefinition pipeline) throws IOException {
    List<ViewDefinition> views = new ArrayList<>();
    for (StandaloneDefinition stored : all()) {
      Optional<TableDefinition> clash = pipeline.table(stored.name());
      if (clash.isPresent() && !pipeline.owner().equals(OWNER)) {
        throw new DefinitionException(
            clash.get().place(),
            (stored.isView()
                    ? "%s is a stored view. Drop it, or choose another name."
                    : "%1$s is a standalone table. Choose another name, or take it over with ALTER TABLE %1$s SET OWNER TO `%2$s`.")
                .formatted(stored.name(), pipeline.name()));
      } else if (stored.isView()) {
        views.add(stored.view());
      }
    }
    return Revisions.withViewsThatItReads(pipeline, views);
  }

  public boolean hasTable(String name) throws IOException {
    return new DeltaLog(lake.table(name)).exists();
  }

  public void put(StandaloneDefinition definition) throws IOException {
    fileOf(definition.name()).put(definition.json().toBytes());
  }

  /**
   * Has a definition follow its table to a new name or, with none, away. The intent is stored first
   * and holds once the table has left its old name, so a crash in between leaves nothing astray.
   */
  public void follow(StandaloneDefinition definition, String newName, Change change)
      throws IOException {
    if (hasTable(definition.name())) {
      put(definition.with(BECOMES, newName));
      try {
        change.run();
      } catch (LakebeamException refused) {
        put(definition);
        throw refused;
      }
    }
    if (!newName.isEmpty()) {
      put(new StandaloneDefinition(newName, definition.json()));
    }
    remove(definition.name());
  }

  /** Also removes what an unfinished rename left of it under an older name. */
  public void remove(String name) throws IOException {
    for (Storage.Entry entry : lake.own("definitions").listIfAny()) {
      Location file = lake.own("definitions").resolve(entry.name());
      if (file.equals(fileOf(name))
          || (entry.name().endsWith(SUFFIX)
              && name.equals(JsonObject.parse(file.readAll()).get(BECOMES)))) {
        file.delete();
      }
    }
  }

  /**
   * Some definitions as one pipeline.
   *
   * @param settings gives its settings and groups
   * @param unreadable takes the problem of each table that has to be left out
   */
  public static Blueprint pipeline(
      Listing definitions, Blueprint settings, Consumer<DefinitionException> unreadable) {
    return Blueprint.named(OWNER.pipeline())
        .withSettingsOf(settings)
        .plusContext(pipeline -> pipeline.owner(OWNER))
        .plus(
            (pipeline, values, loops) -> {
              // Each table has the SQL settings under which it was made.
              pipeline.setting(SqlSettings.DEFAULT);
              for (StandaloneDefinition definition : definitions.get()) {
                try {
                  if (!definition.isView()) {
                    pipeline.add(definition.table(values));
                  }
                } catch (DefinitionException problem) {
                  unreadable.accept(problem);
                }
              }
              return List.of();
            });
  }

  private Location fileOf(String name) {
    return lake.own("definitions").resolve(name + SUFFIX);
  }
}
