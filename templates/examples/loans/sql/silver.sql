-- The changes that can be trusted. The others go to silver_changes_quarantine, with the reason.
CREATE OR REFRESH STREAMING TABLE silver_changes (
  CONSTRAINT has_loan EXPECT (loan_id IS NOT NULL) ON VIOLATION QUARANTINE,
  CONSTRAINT not_negative EXPECT (op = 'delete' OR balance >= 0) ON VIOLATION QUARANTINE,
  CONSTRAINT not_a_test EXPECT (branch IS DISTINCT FROM 'TEST') ON VIOLATION DROP ROW
) AS
SELECT lsn, op, loan_id, borrower, upper(branch) AS branch, balance, lower(status) AS status
FROM STREAM bronze_changes;

-- Each loan as it stands. The log position decides which change wins, not the order of arrival.
CREATE OR REFRESH STREAMING TABLE silver_loans
FLOW AUTO CDC FROM STREAM silver_changes
KEYS (loan_id)
APPLY AS DELETE WHEN op = 'delete'
SEQUENCE BY lsn
COLUMNS * EXCEPT (op, lsn);

-- Each status that a loan has had, and for which log positions.
CREATE OR REFRESH STREAMING TABLE silver_status_history
FLOW AUTO CDC FROM STREAM silver_changes
KEYS (loan_id)
APPLY AS DELETE WHEN op = 'delete'
SEQUENCE BY lsn
COLUMNS loan_id, status
STORED AS SCD TYPE 2;
