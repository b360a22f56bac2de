SELECT "NAME" AS "$1", "SENDER" AS "$2", "FEED" AS "$3", "EPOCH" AS "$4", "BUNDLE_NUMBER" AS "$5", "BUNDLE_ID" AS "$6", "KIND" AS "$7" FROM "APP"."SYNCH_LEDGER" WHERE ("KIND" = 'table' OR "KIND" = 'slice' OR "KIND" = 'newer' OR "KIND" = 'format')
/
SELECT "NAME" AS "$1", "SENDER" AS "$2", "FEED" AS "$3", "EPOCH" AS "$4", "BUNDLE_NUMBER" AS "$5", "BUNDLE_ID" AS "$6", "KIND" AS "$7" FROM "APP"."SYNCH_LEDGER" WHERE (("KIND" IN ('created', 'script', 'skipped', 'steps', 'view', 'partitions', 'merged', 'unadopted')) AND ("SENDER" = 'hq') AND ("FEED" = 'main'))
/
SELECT "NAME" AS "$1", "SENDER" AS "$2", "FEED" AS "$3", "EPOCH" AS "$4", "BUNDLE_NUMBER" AS "$5", "BUNDLE_ID" AS "$6", "KIND" AS "$7" FROM "APP"."SYNCH_LEDGER" WHERE (("KIND" = 'position') AND ("NAME" = 'hq/main'))
/
SELECT "NAME" AS "$1", "SENDER" AS "$2", "FEED" AS "$3", "EPOCH" AS "$4", "BUNDLE_NUMBER" AS "$5", "BUNDLE_ID" AS "$6", "KIND" AS "$7" FROM "APP"."SYNCH_LEDGER" WHERE ("KIND" = 'ddl')
/
SELECT "NAME" AS "$1", "SENDER" AS "$2", "FEED" AS "$3", "EPOCH" AS "$4", "BUNDLE_NUMBER" AS "$5", "BUNDLE_ID" AS "$6", "KIND" AS "$7" FROM "APP"."SYNCH_LEDGER" WHERE (("KIND" = 'bundle') AND ("NAME" = 'hq/main/ID'))
/
SELECT "NAME" AS "$1", "DETAIL" AS "$2" FROM "APP"."SYNCH_LEDGER" WHERE (("KIND" = 'structure') AND ("SENDER" = 'hq') AND ("FEED" = 'main'))
/
SET TRANSACTION ISOLATION LEVEL READ COMMITTED
/
DELETE FROM "APP"."SYNCH_LEDGER" WHERE (("KIND" = 'position') AND ("NAME" = 'hq/main')) AND ("BUNDLE_ID" = 'ID')
/
INSERT INTO "APP"."SYNCH_LEDGER" ("KIND", "NAME", "SENDER", "FEED", "EPOCH", "BUNDLE_NUMBER", "BUNDLE_ID", "APPLIED_UTC") VALUES ('position', 'hq/main', 'hq', 'main', 1, 1, 'ID', TO_TIMESTAMP('NOW', 'SYYYY-MM-DD HH24:MI:SS.FF9'))
/
-- in a second session
SELECT o.object_name FROM all_objects o JOIN all_tab_cols c ON c.owner = o.owner AND c.table_name = o.object_name
WHERE o.owner = SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA') AND o.object_type = 'TABLE' AND o.temporary = 'Y'
  AND o.created < SYSDATE - 1 AND c.column_name = 'SYNCH$SCRATCH'
/
-- in a second session
CREATE GLOBAL TEMPORARY TABLE "APP"."doc_S" ("ID" NUMBER(19,0), "BODY" CLOB, "SCAN" BLOB, "SYNCH$SCRATCH" CHAR(1)) ON COMMIT DELETE ROWS
/
-- binds 1 of: number []byte
BEGIN INSERT INTO "APP"."doc_S" ("ID", "BODY", "SCAN") VALUES (:1, EMPTY_CLOB(), :2) RETURNING ROWID INTO :3; END;
/
-- binds 1 of: number string
BEGIN INSERT INTO "APP"."doc_S" ("ID", "BODY", "SCAN") VALUES (:1, :2, EMPTY_BLOB()) RETURNING ROWID INTO :3; END;
/
-- binds 1 of: number
BEGIN INSERT INTO "APP"."doc_S" ("ID", "BODY", "SCAN") VALUES (:1, EMPTY_CLOB(), EMPTY_BLOB()) RETURNING ROWID INTO :2; END;
/
-- binds 1 of: []byte string
DECLARE synch$piece RAW(16000) := :1; synch$lob CLOB;
BEGIN SELECT "BODY" INTO synch$lob FROM "APP"."doc_S" WHERE ROWID = CHARTOROWID(:2) FOR UPDATE; DBMS_LOB.APPEND(synch$lob, TO_CLOB(UTL_I18N.RAW_TO_CHAR(synch$piece, 'AL32UTF8'))); END;
/
-- binds 1 of: []byte string
DECLARE synch$piece RAW(16000) := :1; synch$lob BLOB;
BEGIN SELECT "SCAN" INTO synch$lob FROM "APP"."doc_S" WHERE ROWID = CHARTOROWID(:2) FOR UPDATE; DBMS_LOB.APPEND(synch$lob, TO_BLOB(synch$piece)); END;
/
-- binds 1 of: number string []byte
INSERT INTO "APP"."doc_S" ("ID", "BODY", "SCAN") VALUES (:1, :2, :3)
/
SELECT s."ID" AS "$1" FROM "APP"."doc_S" s WHERE s."ID" IS NOT NULL GROUP BY s."ID" HAVING COUNT(*) > 1 FETCH FIRST 100 ROWS ONLY
/
-- in a second session
CREATE GLOBAL TEMPORARY TABLE "APP"."doc_C" ("ID" NUMBER(19,0), "BODY" CLOB, "SCAN" BLOB, "SYNCH$NEW" NUMBER(19,0), "SYNCH$N" NUMBER(19,0), "SYNCH$SCRATCH" CHAR(1)) ON COMMIT DELETE ROWS
/
-- in a second session
CREATE INDEX "SYNCH$1339B05F7B8306B7CA8B" ON "APP"."doc_C" ("ID")
/
INSERT INTO "APP"."doc_C" ("ID", "BODY", "SCAN", "SYNCH$NEW", "SYNCH$N") SELECT s."ID", s."BODY", s."SCAN", CASE WHEN t."ID" IS NULL THEN 1 ELSE 0 END, ROWNUM FROM "APP"."doc_S" s LEFT JOIN "APP"."DOC" t ON t."ID" = s."ID" WHERE t."ID" IS NULL OR (DECODE(DBMS_LOB.GETLENGTH(t."BODY"), DBMS_LOB.GETLENGTH(s."BODY"), 0, 1) = 1 OR NVL(DBMS_LOB.COMPARE(t."BODY", s."BODY"), 0) <> 0) OR (DECODE(DBMS_LOB.GETLENGTH(t."SCAN"), DBMS_LOB.GETLENGTH(s."SCAN"), 0, 1) = 1 OR NVL(DBMS_LOB.COMPARE(t."SCAN", s."SCAN"), 0) <> 0)
/
SELECT COUNT(*) AS "$1" FROM "APP"."doc_C" s WHERE s."SYNCH$NEW" = 1
/
SAVEPOINT synch_step
/
MERGE INTO "APP"."DOC" t USING (SELECT s.* FROM "APP"."doc_C" s WHERE (s."SYNCH$NEW" = 0)) s ON (t."ID" = s."ID") WHEN MATCHED THEN UPDATE SET t."BODY" = s."BODY", t."SCAN" = s."SCAN"
/
SELECT "APP"."ISEQ$$_1".NEXTVAL FROM dual
/
SELECT MAX("ID") AS "$1" FROM "APP"."DOC" WHERE "ID" BETWEEN 2 AND 9999999999999999999999999999
/
DECLARE n NUMBER; BEGIN FOR i IN 1 .. 3 LOOP n := "APP"."ISEQ$$_1".NEXTVAL; END LOOP; END;
/
DELETE FROM "APP"."SYNCH_LEDGER" WHERE (("KIND" = 'position') AND ("NAME" = 'hq/main')) AND ("BUNDLE_ID" = 'ID')
/
INSERT INTO "APP"."SYNCH_LEDGER" ("KIND", "NAME", "SENDER", "FEED", "EPOCH", "BUNDLE_NUMBER", "BUNDLE_ID", "APPLIED_UTC") VALUES ('position', 'hq/main', 'hq', 'main', 1, 2, 'ID', TO_TIMESTAMP('NOW', 'SYYYY-MM-DD HH24:MI:SS.FF9'))
/
DELETE FROM "APP"."SYNCH_LEDGER" WHERE ("KIND" = 'created') AND ("NAME" = 'hq/main/ID')
/
INSERT INTO "APP"."SYNCH_LEDGER" ("KIND", "NAME", "SENDER", "FEED", "EPOCH", "BUNDLE_NUMBER", "BUNDLE_ID", "APPLIED_UTC") VALUES ('created', 'hq/main/ID', 'hq', 'main', 1, 2, 'ID', TO_TIMESTAMP('NOW', 'SYYYY-MM-DD HH24:MI:SS.FF9'))
/
SELECT "NAME" AS "$1", "SENDER" AS "$2", "FEED" AS "$3", "EPOCH" AS "$4", "BUNDLE_NUMBER" AS "$5", "BUNDLE_ID" AS "$6", "KIND" AS "$7" FROM "APP"."SYNCH_LEDGER" WHERE (("KIND" = 'bundle') AND ("NAME" = 'hq/main/ID'))
/
INSERT INTO "APP"."SYNCH_LEDGER" ("KIND", "NAME", "SENDER", "FEED", "EPOCH", "BUNDLE_NUMBER", "BUNDLE_ID", "APPLIED_UTC") VALUES ('bundle', 'hq/main/ID', 'hq', 'main', 1, 2, 'ID', TO_TIMESTAMP('NOW', 'SYYYY-MM-DD HH24:MI:SS.FF9'))
/
COMMIT
/
-- in a second session
DROP TABLE "APP"."doc_S" PURGE
/
-- in a second session
DROP TABLE "APP"."doc_C" PURGE
/
