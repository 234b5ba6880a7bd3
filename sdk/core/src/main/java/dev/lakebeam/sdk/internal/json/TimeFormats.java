package dev.lakebeam.sdk.internal.json;

import dev.lakebeam.sdk.internal.text.DatePattern;
import java.io.Serializable;
import java.time.ZoneId;
import java.time.ZoneOffset;
import org.jspecify.annotations.Nullable;

/**
 * How dates and timestamps are written: by a pattern, or else as ISO 8601 has them.
 *
 * @param zone that of the timestamps which name none
 */
public record TimeFormats(@Nullable DatePattern date, @Nullable DatePattern timestamp, ZoneId zone)
    implements Serializable {
  public static final TimeFormats ISO = iso(ZoneOffset.UTC);

  public static TimeFormats iso(ZoneId zone) {
    return new TimeFormats(null, null, zone);
  }
}
