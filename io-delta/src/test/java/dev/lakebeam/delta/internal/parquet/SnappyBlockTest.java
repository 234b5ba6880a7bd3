package dev.lakebeam.delta.internal.parquet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.xerial.snappy.Snappy;

/** Beside Google's own Snappy, through snappy-java. */
class SnappyBlockTest {
  private static final int AROUND = 11;

  @Property(tries = 500, seed = "1")
  void readsWhatSnappyWrites(@ForAll Random random) throws IOException {
    byte[] page = page(random);

    assertThat(decompress(Snappy.compress(page), page.length)).isEqualTo(page);
  }

  @Property(tries = 3000, seed = "2")
  void judgesADamagedBlockAsSnappyDoes(@ForAll Random random) throws IOException {
    byte[] page = page(random);
    byte[] whole = Snappy.compress(page);
    byte[] block = Arrays.copyOf(whole, Math.max(1, whole.length + random.nextInt(8) / 6));
    block[random.nextInt(block.length)] = (byte) random.nextInt(256);

    if (Snappy.isValidCompressedBuffer(block) && Snappy.uncompressedLength(block) == page.length) {
      assertThat(decompress(block, page.length)).isEqualTo(Snappy.uncompress(block));
    } else {
      assertThatThrownBy(() -> decompress(block, page.length)).isInstanceOf(Malformed.class);
    }
  }

  @Test
  void takesOffsetsOfFourBytesWhichTheUsualWritersAvoid() {
    byte[] block = {7, 1 << 2, 'a', 'b', 4 << 2 | 3, 2, 0, 0, 0};

    assertThat(decompress(block, 7)).containsExactly('a', 'b', 'a', 'b', 'a', 'b', 'a');
  }

  /** Within larger arrays, of which no other byte may change. */
  private static byte[] decompress(byte[] block, int size) {
    byte[] in = new byte[block.length + 2 * AROUND];
    System.arraycopy(block, 0, in, AROUND, block.length);
    byte[] out = new byte[size + 2 * AROUND];
    SnappyBlock.decompress(in, AROUND, block.length, out, AROUND, size);
    assertThat(Arrays.copyOf(out, AROUND)).containsOnly(0);
    assertThat(Arrays.copyOfRange(out, AROUND + size, out.length)).containsOnly(0);
    return Arrays.copyOfRange(out, AROUND, AROUND + size);
  }

  /** Stretches of numbers, of noise, and of earlier bytes again. */
  private static byte[] page(Random random) {
    ByteArrayOutputStream page = new ByteArrayOutputStream();
    for (int stretches = random.nextInt(30); stretches > 0; stretches--) {
      byte[] earlier = page.toByteArray();
      byte[] next = new byte[random.nextInt(1 << random.nextInt(11))];
      int kind = earlier.length == 0 ? 0 : random.nextInt(3);
      random.nextBytes(next);
      int noisyBytes = 1 + random.nextInt(4);
      int period = 1 + random.nextInt(1 << random.nextInt(12)) % Math.max(1, earlier.length);
      for (int i = 0; i < next.length; i++) {
        if (kind == 1 && i % Long.BYTES >= noisyBytes) {
          next[i] = 0;
        } else if (kind == 2) {
          next[i] = earlier[earlier.length - period + i % period];
        }
      }
      page.writeBytes(next);
    }
    return page.toByteArray();
  }
}
