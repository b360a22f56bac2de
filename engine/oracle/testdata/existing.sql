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
CREATE GLOBAL TEMPORARY TABLE "APP"."staff_S" ("ID" NUMBER(10,0), "STORE" NUMBER(10,0), "PAY" NUMBER(10,2), "HIRED" DATE, "SYNCH$SCRATCH" CHAR(1)) ON COMMIT DELETE ROWS
/
-- binds 2 of: NullInt64 NullInt64 number string
INSERT INTO "APP"."staff_S" ("ID", "STORE", "PAY", "HIRED") VALUES (:1, :2, :3, TO_DATE(:4, 'SYYYY-MM-DD HH24:MI:SS'))
/
SELECT s."ID" AS "$1" FROM "APP"."staff_S" s WHERE s."ID" IS NOT NULL GROUP BY s."ID" HAVING COUNT(*) > 1 FETCH FIRST 100 ROWS ONLY
/
-- in a second session
CREATE GLOBAL TEMPORARY TABLE "APP"."staff_C" ("ID" NUMBER(10,0), "STORE" NUMBER(10,0), "PAY" NUMBER(10,2), "HIRED" DATE, "SYNCH$NEW" NUMBER(19,0), "SYNCH$N" NUMBER(19,0), "SYNCH$SCRATCH" CHAR(1)) ON COMMIT DELETE ROWS
/
-- in a second session
CREATE INDEX "SYNCH$A50DE0F5DDEF96AEADA0" ON "APP"."staff_C" ("ID")
/
INSERT INTO "APP"."staff_C" ("ID", "STORE", "PAY", "HIRED", "SYNCH$NEW", "SYNCH$N") SELECT s."ID", s."STORE", s."PAY", s."HIRED", CASE WHEN t."ID" IS NULL THEN 1 ELSE 0 END, ROWNUM FROM "APP"."staff_S" s LEFT JOIN "APP"."STAFF" t ON t."ID" = s."ID" WHERE t."ID" IS NULL OR DECODE(t."STORE", s."STORE", 0, 1) = 1 OR DECODE(t."PAY", s."PAY", 0, 1) = 1 OR DECODE(t."HIRED", s."HIRED", 0, 1) = 1
/
SELECT COUNT(*) AS "$1" FROM "APP"."staff_C" s WHERE s."SYNCH$NEW" = 1
/
SELECT c."ID" AS "$1", c."STORE" AS "$2" FROM "APP"."staff_C" c WHERE (c."STORE" IS NOT NULL) AND (NOT EXISTS (SELECT 1 FROM "APP"."STORE" p WHERE p."ID" = c."STORE"))  FETCH FIRST 100 ROWS ONLY
/
SAVEPOINT synch_step
/
MERGE INTO "APP"."STAFF" t USING (SELECT s.* FROM "APP"."staff_C" s WHERE (s."SYNCH$NEW" = 0)) s ON (t."ID" = s."ID") WHEN MATCHED THEN UPDATE SET t."STORE" = s."STORE", t."PAY" = s."PAY", t."HIRED" = s."HIRED"
/
SAVEPOINT synch_step
/
INSERT INTO "APP"."STAFF" ("ID", "STORE", "PAY", "HIRED") SELECT s."ID", s."STORE", s."PAY", s."HIRED" FROM "APP"."staff_C" s WHERE (s."SYNCH$NEW" = 1)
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
DROP TABLE "APP"."staff_S" PURGE
/
-- in a second session
DROP TABLE "APP"."staff_C" PURGE
/
