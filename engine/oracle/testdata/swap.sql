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
INSERT INTO "APP"."SYNCH_LEDGER" ("KIND", "NAME", "SENDER", "FEED", "EPOCH", "BUNDLE_NUMBER", "BUNDLE_ID", "APPLIED_UTC") VALUES ('position', 'hq/main', 'hq', 'main', 1, 3, 'ID', TO_TIMESTAMP('NOW', 'SYYYY-MM-DD HH24:MI:SS.FF9'))
/
-- in a second session
SELECT o.object_name FROM all_objects o JOIN all_tab_cols c ON c.owner = o.owner AND c.table_name = o.object_name
WHERE o.owner = SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA') AND o.object_type = 'TABLE' AND o.temporary = 'Y'
  AND o.created < SYSDATE - 1 AND c.column_name = 'SYNCH$SCRATCH'
/
-- in a second session
CREATE GLOBAL TEMPORARY TABLE "APP"."store_S" ("ID" NUMBER(10,0), "CODE" VARCHAR2(10 CHAR), "MANAGER" NUMBER(10,0), "OPEN" NUMBER(1,0), "SYNCH$SCRATCH" CHAR(1)) ON COMMIT DELETE ROWS
/
-- binds 2 of: NullInt64 string NullInt64 NullInt64
INSERT INTO "APP"."store_S" ("ID", "CODE", "MANAGER", "OPEN") VALUES (:1, :2, :3, :4)
/
SELECT s."ID" AS "$1" FROM "APP"."store_S" s WHERE s."ID" IS NOT NULL GROUP BY s."ID" HAVING COUNT(*) > 1 FETCH FIRST 100 ROWS ONLY
/
-- in a second session
CREATE GLOBAL TEMPORARY TABLE "APP"."store_C" ("ID" NUMBER(10,0), "CODE" VARCHAR2(10 CHAR), "MANAGER" NUMBER(10,0), "OPEN" NUMBER(1,0), "SYNCH$NEW" NUMBER(19,0), "SYNCH$N" NUMBER(19,0), "SYNCH$SCRATCH" CHAR(1)) ON COMMIT DELETE ROWS
/
-- in a second session
CREATE INDEX "SYNCH$A71FE5255BA7D7BD813A" ON "APP"."store_C" ("ID")
/
INSERT INTO "APP"."store_C" ("ID", "CODE", "MANAGER", "OPEN", "SYNCH$NEW", "SYNCH$N") SELECT s."ID", s."CODE", s."MANAGER", s."OPEN", CASE WHEN t."ID" IS NULL THEN 1 ELSE 0 END, ROWNUM FROM "APP"."store_S" s LEFT JOIN "APP"."STORE" t ON t."ID" = s."ID" WHERE t."ID" IS NULL OR DECODE(t."CODE", s."CODE", 0, 1) = 1 OR DECODE(t."MANAGER", s."MANAGER", 0, 1) = 1 OR DECODE(t."OPEN", s."OPEN", 0, 1) = 1
/
SELECT COUNT(*) AS "$1" FROM "APP"."store_C" s WHERE s."SYNCH$NEW" = 1
/
SELECT s."CODE" AS "$1" FROM "APP"."store_C" s WHERE s."CODE" IS NOT NULL GROUP BY s."CODE" HAVING COUNT(*) > 1 FETCH FIRST 100 ROWS ONLY
/
-- in a second session
CREATE GLOBAL TEMPORARY TABLE "APP"."store_M" ("ID" NUMBER(10,0), "SYNCH$N" NUMBER(19,0), "SYNCH$SCRATCH" CHAR(1)) ON COMMIT DELETE ROWS
/
-- in a second session
CREATE INDEX "SYNCH$E09C0E056CFEF32CF84E" ON "APP"."store_M" ("ID")
/
INSERT INTO "APP"."store_M" ("ID", "SYNCH$N") SELECT t."ID", ROWNUM FROM "APP"."store_C" s JOIN "APP"."STORE" t ON t."CODE" = s."CODE" WHERE NOT (t."ID" = s."ID")
/
DELETE FROM "APP"."store_M" WHERE ("ID") IN (SELECT "ID" FROM "APP"."store_C" s)
/
SELECT s."ID" AS "$1", s."CODE" AS "$2" FROM "APP"."store_C" s JOIN "APP"."STORE" t ON t."CODE" = s."CODE" JOIN "APP"."store_M" h ON h."ID" = t."ID" WHERE (NOT (t."ID" = s."ID"))  FETCH FIRST 100 ROWS ONLY
/
DELETE FROM "APP"."store_M"
/
INSERT INTO "APP"."store_M" ("ID", "SYNCH$N") SELECT t."ID", ROWNUM FROM "APP"."store_C" s JOIN "APP"."STORE" t ON t."CODE" = s."CODE" WHERE NOT (t."ID" = s."ID")
/
SELECT MAX("SYNCH$N") AS "$1" FROM "APP"."store_M"
/
SAVEPOINT synch_step
/
MERGE INTO "APP"."STORE" t USING (SELECT s.* FROM "APP"."store_M" s) s ON (t."ID" = s."ID") WHEN MATCHED THEN UPDATE SET t."CODE" = CHR(1) || s."SYNCH$N"
/
SELECT c."ID" AS "$1", c."MANAGER" AS "$2" FROM "APP"."store_C" c WHERE (c."MANAGER" IS NOT NULL) AND (NOT EXISTS (SELECT 1 FROM "APP"."STAFF" p WHERE p."ID" = c."MANAGER"))  FETCH FIRST 100 ROWS ONLY
/
SAVEPOINT synch_step
/
MERGE INTO "APP"."STORE" t USING (SELECT s.* FROM "APP"."store_C" s WHERE (s."SYNCH$NEW" = 0)) s ON (t."ID" = s."ID") WHEN MATCHED THEN UPDATE SET t."CODE" = s."CODE", t."MANAGER" = s."MANAGER", t."OPEN" = s."OPEN"
/
DELETE FROM "APP"."store_C"
/
INSERT INTO "APP"."store_C" ("ID", "CODE", "MANAGER", "OPEN", "SYNCH$NEW", "SYNCH$N") SELECT s."ID", s."CODE", s."MANAGER", s."OPEN", CASE WHEN t."ID" IS NULL THEN 1 ELSE 0 END, ROWNUM FROM "APP"."store_S" s LEFT JOIN "APP"."STORE" t ON t."ID" = s."ID" WHERE t."ID" IS NULL OR DECODE(t."CODE", s."CODE", 0, 1) = 1 OR DECODE(t."MANAGER", s."MANAGER", 0, 1) = 1 OR DECODE(t."OPEN", s."OPEN", 0, 1) = 1
/
SELECT "APP"."ISEQ$$_1".NEXTVAL FROM dual
/
SELECT MAX("ID") AS "$1" FROM "APP"."STORE" WHERE "ID" BETWEEN 2 AND 9999999999999999999999999999
/
DECLARE n NUMBER; BEGIN FOR i IN 1 .. 1 LOOP n := "APP"."ISEQ$$_1".NEXTVAL; END LOOP; END;
/
DELETE FROM "APP"."SYNCH_LEDGER" WHERE (("KIND" = 'position') AND ("NAME" = 'hq/main')) AND ("BUNDLE_ID" = 'ID')
/
INSERT INTO "APP"."SYNCH_LEDGER" ("KIND", "NAME", "SENDER", "FEED", "EPOCH", "BUNDLE_NUMBER", "BUNDLE_ID", "APPLIED_UTC") VALUES ('position', 'hq/main', 'hq', 'main', 1, 4, 'ID', TO_TIMESTAMP('NOW', 'SYYYY-MM-DD HH24:MI:SS.FF9'))
/
DELETE FROM "APP"."SYNCH_LEDGER" WHERE ("KIND" = 'created') AND ("NAME" = 'hq/main/ID')
/
INSERT INTO "APP"."SYNCH_LEDGER" ("KIND", "NAME", "SENDER", "FEED", "EPOCH", "BUNDLE_NUMBER", "BUNDLE_ID", "APPLIED_UTC") VALUES ('created', 'hq/main/ID', 'hq', 'main', 1, 4, 'ID', TO_TIMESTAMP('NOW', 'SYYYY-MM-DD HH24:MI:SS.FF9'))
/
SELECT "NAME" AS "$1", "SENDER" AS "$2", "FEED" AS "$3", "EPOCH" AS "$4", "BUNDLE_NUMBER" AS "$5", "BUNDLE_ID" AS "$6", "KIND" AS "$7" FROM "APP"."SYNCH_LEDGER" WHERE (("KIND" = 'bundle') AND ("NAME" = 'hq/main/ID'))
/
INSERT INTO "APP"."SYNCH_LEDGER" ("KIND", "NAME", "SENDER", "FEED", "EPOCH", "BUNDLE_NUMBER", "BUNDLE_ID", "APPLIED_UTC") VALUES ('bundle', 'hq/main/ID', 'hq', 'main', 1, 4, 'ID', TO_TIMESTAMP('NOW', 'SYYYY-MM-DD HH24:MI:SS.FF9'))
/
COMMIT
/
-- in a second session
DROP TABLE "APP"."store_S" PURGE
/
-- in a second session
DROP TABLE "APP"."store_C" PURGE
/
-- in a second session
DROP TABLE "APP"."store_M" PURGE
/
