package dev.lakebeam.sdk.internal.json;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakebeam.sdk.internal.sql.Sql;
import dev.lakebeam.sdk.internal.text.ValueText;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.DecimalType;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import java.math.BigDecimal;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class PlainNumbersTest {
  private static final List<String> TYPES =
      List.of("INT", "BIGINT", "DOUBLE", "DECIMAL(5,2)", "DECIMAL(18,4)", "DECIMAL(38,10)");

  @Property(tries = 5000, seed = "1")
  void aNumberIsReadExactlyOrNotAtAllAndAnotherSpellingIsNoted(@ForAll Random random) {
    StructType schema = Sql.columns("v " + TYPES.get(random.nextInt(TYPES.size())));
    DataType type = schema.field(0).type();
    int scale = random.nextBoolean() ? 0 : random.nextInt(random.nextBoolean() ? 4 : 20);
    BigDecimal number = BigDecimal.valueOf(random.nextLong() >> random.nextInt(64), scale);
    String text = number.toPlainString();
    RecordDecoder decoder =
        new RecordDecoder(schema, new Decoding(Fit.DECLARED, List.of(), true, TimeFormats.ISO), 1);

    boolean fits = decoder.append(RandomJson.scan("{\"v\":" + text + ",\"w\":null}"));

    assertThat(fits).as("%s as %s", text, type).isEqualTo(holds(type, number));
    Object value = ((List<?>) decoder.build().get(0)).get(0);
    if (fits && value instanceof Double nearest) {
      assertThat(nearest).isEqualTo(Double.parseDouble(text));
    } else if (fits) {
      assertThat(new BigDecimal(value.toString())).isEqualByComparingTo(number);
    }
    if (fits && decoder.reworded().isEmpty()) {
      assertThat(ValueText.of(type, value)).isEqualTo(text);
    }
  }

  private static boolean holds(DataType type, BigDecimal number) {
    if (type instanceof DecimalType decimal) {
      return number.stripTrailingZeros().scale() <= decimal.scale()
          && number.setScale(decimal.scale()).precision() <= decimal.precision();
    } else if (type == Primitive.DOUBLE) {
      return number.scale() > 0 || new BigDecimal(number.doubleValue()).compareTo(number) == 0;
    }
    return number.scale() == 0
        && (type == Primitive.BIGINT || number.toBigInteger().bitLength() < Integer.SIZE);
  }
}
