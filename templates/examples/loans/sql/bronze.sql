-- Every change from the loan system, as it came. Each file is read once.
CREATE OR REFRESH STREAMING TABLE bronze_changes
COMMENT 'Raw loan changes'
AS SELECT * FROM STREAM read_files(
  '${changes}',
  format => 'json',
  schema => 'lsn BIGINT, op STRING, loan_id INT, borrower STRING, branch STRING,
             balance DECIMAL(12,2), status STRING');

CREATE OR REFRESH MATERIALIZED VIEW bronze_branches
AS SELECT * FROM read_files('../input/branches.csv');
