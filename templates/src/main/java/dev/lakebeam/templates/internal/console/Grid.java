package dev.lakebeam.templates.internal.console;

import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;

/** Prints rows of text in aligned columns. */
public final class Grid {
  /** A longer cell pushes the rest of its own row aside, rather than widening its column. */
  private static final int WIDEST_COLUMN = 80;

  private final List<Boolean> alignRight;
  private final int[] widths;
  private final List<List<String>> rows = new ArrayList<>();
  private boolean headed;

  public Grid(List<String> header, List<Boolean> alignRight) {
    this.alignRight = alignRight;
    this.widths = new int[header.size()];
    add(header);
  }

  public void add(List<String> cells) {
    List<String> shown =
        cells.stream().map(cell -> Terminal.harmless(cell).replace("\n", "\\n")).toList();
    for (int i = 0; i < shown.size(); i++) {
      widths[i] = Math.max(widths[i], Math.min(width(shown.get(i)), WIDEST_COLUMN));
    }
    rows.add(shown);
  }

  /** Prints the rows added since the last call. */
  public void flush(PrintWriter out) {
    for (List<String> row : rows) {
      print(row, out);
      if (!headed) {
        print(Arrays.stream(widths).mapToObj("-"::repeat).toList(), out);
        headed = true;
      }
    }
    rows.clear();
  }

  private void print(List<String> row, PrintWriter out) {
    StringJoiner line = new StringJoiner("  ");
    for (int i = 0; i < row.size(); i++) {
      String padding = " ".repeat(Math.max(0, widths[i] - width(row.get(i))));
      line.add(alignRight.get(i) ? padding + row.get(i) : row.get(i) + padding);
    }
    out.println(line.toString().stripTrailing());
  }

  private static int width(String cell) {
    return cell.codePointCount(0, cell.length());
  }
}
