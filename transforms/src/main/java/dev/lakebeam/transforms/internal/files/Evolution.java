package dev.lakebeam.transforms.internal.files;

/** The values of {@code schemaEvolutionMode}: what becomes of a field that has no column. */
enum Evolution {
  ADD_NEW_COLUMNS("addNewColumns"),
  RESCUE("rescue"),
  FAIL_ON_NEW_COLUMNS("failOnNewColumns"),
  NONE("none");

  private final String spelling;

  Evolution(String spelling) {
    this.spelling = spelling;
  }

  @Override
  public String toString() {
    return spelling;
  }
}
