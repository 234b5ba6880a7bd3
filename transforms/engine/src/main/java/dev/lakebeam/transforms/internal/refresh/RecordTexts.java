package dev.lakebeam.transforms.internal.refresh;

import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.StructVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.json.JsonObject;
import dev.lakebeam.sdk.internal.json.RecordDecoder;
import dev.lakebeam.sdk.internal.text.JsonText;
import dev.lakebeam.transforms.internal.target.Quarantine;
import java.math.BigDecimal;
import java.security.MessageDigest;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Looks for erased values in the text that comes with a row whose own column has no value. */
record RecordTexts(Set<String> names, ErasedValues values) {
  /**
   * Where a multiplexed flow's payload is put to be searched. Not a name that a column can have.
   */
  static final String PAYLOAD = "\0payload";

  static final List<String> COLUMNS =
      List.of(RecordDecoder.RESCUED_DATA, Quarantine.ROW, PAYLOAD, Quarantine.RAW);

  /**
   * A member of a JSON object decides, if it has one of the names. Else any word of a bad record
   * does.
   */
  boolean match(Batch rows, int row, MessageDigest sha) {
    boolean named = false;
    for (String column : COLUMNS) {
      int at = rows.schema().indexOf(column);
      String text = at < 0 || rows.column(at).isNull(row) ? null : textOf(rows.column(at), row);
      if (text != null) {
        List<String> members = membersOf(text);
        named |= members != null && !members.isEmpty();
        boolean searched =
            !named
                && (column.equals(Quarantine.RAW)
                    ? !text.equals(QuarantinedRows.text(rows, Quarantine.ROW, row))
                    : column.equals(PAYLOAD) && members == null);
        if ((members != null && members.stream().anyMatch(value -> values.has(value, sha)))
            || (searched && values.occursIn(text, sha))) {
          return true;
        }
      }
    }
    return false;
  }

  boolean isName(String member) {
    return names.stream().anyMatch(member::equalsIgnoreCase);
  }

  static String textOf(@Nullable Object member) {
    return member instanceof BigDecimal number ? ErasedValues.text(number) : String.valueOf(member);
  }

  private static String textOf(Vector column, int row) {
    return column instanceof StructVector
        ? JsonText.of(column.type(), column.get(row), false)
        : ErasedValues.text(column, row);
  }

  /** Null unless the text is a JSON object. */
  private @Nullable List<String> membersOf(String text) {
    try {
      return JsonObject.parse(text).members().entrySet().stream()
          .filter(member -> member.getValue() != null && isName(member.getKey()))
          .map(member -> textOf(member.getValue()))
          .toList();
    } catch (DataException notJson) {
      return null;
    }
  }
}
