SELECT object_owner, object_name, policy_name FROM redaction_policies WHERE enable = 'YES'
  AND NOT EXISTS (SELECT 1 FROM session_privs WHERE privilege = 'EXEMPT REDACTION POLICY')
/
SELECT d.current_scn, d.dbid, d.resetlogs_change#, TO_CHAR(c.open_time, 'YYYYMMDDHH24MISS')
FROM v$database d, v$containers c WHERE c.con_id = SYS_CONTEXT('USERENV', 'CON_ID')
/
SET TRANSACTION READ ONLY
/
SELECT 1 FROM "APP"."PERSON" FETCH FIRST 1 ROWS ONLY
/
SELECT "ID" AS "$1", "NAME" AS "$2", "MEMO" AS "$3", LENGTHB("NAME") AS "$4", CASE WHEN DBMS_LOB.GETLENGTH("MEMO") <= 1000 THEN DBMS_LOB.SUBSTR("MEMO", 1000, 1) END AS "$5" FROM "APP"."PERSON"
/
ROLLBACK
/
