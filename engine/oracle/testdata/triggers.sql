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
CREATE GLOBAL TEMPORARY TABLE "APP"."posting_S" ("ID" NUMBER(19,0), "AMOUNT" NUMBER(19,0), "SYNCH$SCRATCH" CHAR(1)) ON COMMIT DELETE ROWS
/
-- binds 1 of: number number
INSERT INTO "APP"."posting_S" ("ID", "AMOUNT") VALUES (:1, :2)
/
-- in a second session
CREATE GLOBAL TEMPORARY TABLE "APP"."voucher_S" ("ID" NUMBER(19,0), "SYNCH$SCRATCH" CHAR(1)) ON COMMIT DELETE ROWS
/
-- binds 1 of: number
INSERT INTO "APP"."voucher_S" ("ID") VALUES (:1)
/
SELECT s."ID" AS "$1" FROM "APP"."posting_S" s WHERE s."ID" IS NOT NULL GROUP BY s."ID" HAVING COUNT(*) > 1 FETCH FIRST 100 ROWS ONLY
/
-- in a second session
CREATE GLOBAL TEMPORARY TABLE "APP"."posting_C" ("ID" NUMBER(19,0), "AMOUNT" NUMBER(19,0), "SYNCH$NEW" NUMBER(19,0), "SYNCH$N" NUMBER(19,0), "SYNCH$SCRATCH" CHAR(1)) ON COMMIT DELETE ROWS
/
-- in a second session
CREATE INDEX "SYNCH$35EF3B48C2E69739F39A" ON "APP"."posting_C" ("ID")
/
INSERT INTO "APP"."posting_C" ("ID", "AMOUNT", "SYNCH$NEW", "SYNCH$N") SELECT s."ID", s."AMOUNT", CASE WHEN t."ID" IS NULL THEN 1 ELSE 0 END, ROWNUM FROM "APP"."posting_S" s LEFT JOIN "APP"."POSTING" t ON t."ID" = s."ID" WHERE t."ID" IS NULL OR DECODE(t."AMOUNT", s."AMOUNT", 0, 1) = 1
/
SELECT COUNT(*) AS "$1" FROM "APP"."posting_C" s WHERE s."SYNCH$NEW" = 1
/
SELECT s."ID" AS "$1" FROM "APP"."voucher_S" s WHERE s."ID" IS NOT NULL GROUP BY s."ID" HAVING COUNT(*) > 1 FETCH FIRST 100 ROWS ONLY
/
-- in a second session
CREATE GLOBAL TEMPORARY TABLE "APP"."voucher_C" ("ID" NUMBER(19,0), "SYNCH$NEW" NUMBER(19,0), "SYNCH$N" NUMBER(19,0), "SYNCH$SCRATCH" CHAR(1)) ON COMMIT DELETE ROWS
/
-- in a second session
CREATE INDEX "SYNCH$A152823A2A8E05D40CC2" ON "APP"."voucher_C" ("ID")
/
INSERT INTO "APP"."voucher_C" ("ID", "SYNCH$NEW", "SYNCH$N") SELECT s."ID", CASE WHEN t."ID" IS NULL THEN 1 ELSE 0 END, ROWNUM FROM "APP"."voucher_S" s LEFT JOIN "APP"."VOUCHER" t ON t."ID" = s."ID" WHERE t."ID" IS NULL OR 1 = 0
/
SELECT COUNT(*) AS "$1" FROM "APP"."voucher_C" s WHERE s."SYNCH$NEW" = 1
/
SELECT g.table_owner, g.table_name, g.trigger_name, g.triggering_event, g.trigger_type,
  d.referenced_owner, d.referenced_name, d.referenced_type,
  (SELECT COUNT(*) FROM all_source s WHERE s.owner = g.owner AND s.name = g.trigger_name AND s.type = 'TRIGGER'
    AND REGEXP_LIKE(s.text, 'IMMEDIATE|DBMS_SQL', 'i'))
FROM all_triggers g LEFT JOIN all_dependencies d ON d.owner = g.owner AND d.name = g.trigger_name AND d.type = 'TRIGGER'
  AND d.referenced_owner <> 'SYS' AND d.referenced_type NOT IN ('SEQUENCE', 'NON-EXISTENT')
  AND NOT (d.referenced_owner = 'PUBLIC' AND (d.referenced_name = 'DUAL' OR d.referenced_name LIKE 'DBMS%'))
WHERE g.status = 'ENABLED' AND g.table_owner IN (SELECT username FROM all_users WHERE oracle_maintained = 'N' OR username = SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA'))
ORDER BY g.table_owner, g.table_name, g.trigger_name
/
-- in a second session
CREATE GLOBAL TEMPORARY TABLE "APP"."posting_B" ("ID" NUMBER(19,0), "AMOUNT" NUMBER(19,0), "SYNCH$SCRATCH" CHAR(1)) ON COMMIT DELETE ROWS
/
-- in a second session
CREATE INDEX "SYNCH$E4998FF12E313C61F637" ON "APP"."posting_B" ("ID")
/
-- in a second session
CREATE GLOBAL TEMPORARY TABLE "APP"."posting_BC" ("ID" NUMBER(19,0), "AMOUNT" NUMBER(19,0), "SYNCH$NEW" NUMBER(19,0), "SYNCH$N" NUMBER(19,0), "SYNCH$SCRATCH" CHAR(1)) ON COMMIT DELETE ROWS
/
-- in a second session
CREATE INDEX "SYNCH$3E8772EF5DE1EDA2B930" ON "APP"."posting_BC" ("ID")
/
-- in a second session
CREATE GLOBAL TEMPORARY TABLE "APP"."posting_BG" ("ID" NUMBER(19,0), "SYNCH$N" NUMBER(19,0), "SYNCH$SCRATCH" CHAR(1)) ON COMMIT DELETE ROWS
/
-- in a second session
CREATE INDEX "SYNCH$5A594D8CAEC531B580C3" ON "APP"."posting_BG" ("ID")
/
INSERT INTO "APP"."posting_B" ("ID", "AMOUNT") SELECT t."ID", t."AMOUNT" FROM "APP"."POSTING" t WHERE t."ID" IS NOT NULL
/
SAVEPOINT synch_pass
/
SAVEPOINT synch_step
/
INSERT INTO "APP"."VOUCHER" ("ID") SELECT s."ID" FROM "APP"."voucher_C" s WHERE (s."SYNCH$NEW" = 1) AND (NOT EXISTS (SELECT 1 FROM "APP"."VOUCHER" x WHERE x."ID" = s."ID"))
/
SAVEPOINT synch_step
/
INSERT INTO "APP"."POSTING" ("ID", "AMOUNT") SELECT s."ID", s."AMOUNT" FROM "APP"."posting_C" s WHERE (s."SYNCH$NEW" = 1) AND (NOT EXISTS (SELECT 1 FROM "APP"."POSTING" x WHERE x."ID" = s."ID"))
/
DELETE FROM "APP"."posting_C"
/
INSERT INTO "APP"."posting_C" ("ID", "AMOUNT", "SYNCH$NEW", "SYNCH$N") SELECT s."ID", s."AMOUNT", CASE WHEN t."ID" IS NULL THEN 1 ELSE 0 END, ROWNUM FROM "APP"."posting_S" s LEFT JOIN "APP"."POSTING" t ON t."ID" = s."ID" WHERE t."ID" IS NULL OR DECODE(t."AMOUNT", s."AMOUNT", 0, 1) = 1
/
SELECT COUNT(*) AS "$1" FROM "APP"."posting_C" s WHERE s."SYNCH$NEW" = 1
/
DELETE FROM "APP"."voucher_C"
/
INSERT INTO "APP"."voucher_C" ("ID", "SYNCH$NEW", "SYNCH$N") SELECT s."ID", CASE WHEN t."ID" IS NULL THEN 1 ELSE 0 END, ROWNUM FROM "APP"."voucher_S" s LEFT JOIN "APP"."VOUCHER" t ON t."ID" = s."ID" WHERE t."ID" IS NULL OR 1 = 0
/
SAVEPOINT synch_step
/
INSERT INTO "APP"."POSTING" ("ID", "AMOUNT") SELECT s."ID", s."AMOUNT" FROM "APP"."posting_C" s WHERE (s."SYNCH$NEW" = 1) AND (NOT EXISTS (SELECT 1 FROM "APP"."POSTING" x WHERE x."ID" = s."ID"))
/
SAVEPOINT synch_step
/
MERGE INTO "APP"."POSTING" t USING (SELECT s.* FROM "APP"."posting_C" s WHERE (s."SYNCH$NEW" = 0)) s ON (t."ID" = s."ID") WHEN MATCHED THEN UPDATE SET t."AMOUNT" = s."AMOUNT"
/
DELETE FROM "APP"."posting_C"
/
INSERT INTO "APP"."posting_C" ("ID", "AMOUNT", "SYNCH$NEW", "SYNCH$N") SELECT s."ID", s."AMOUNT", CASE WHEN t."ID" IS NULL THEN 1 ELSE 0 END, ROWNUM FROM "APP"."posting_S" s LEFT JOIN "APP"."POSTING" t ON t."ID" = s."ID" WHERE t."ID" IS NULL OR DECODE(t."AMOUNT", s."AMOUNT", 0, 1) = 1
/
DELETE FROM "APP"."voucher_C"
/
INSERT INTO "APP"."voucher_C" ("ID", "SYNCH$NEW", "SYNCH$N") SELECT s."ID", CASE WHEN t."ID" IS NULL THEN 1 ELSE 0 END, ROWNUM FROM "APP"."voucher_S" s LEFT JOIN "APP"."VOUCHER" t ON t."ID" = s."ID" WHERE t."ID" IS NULL OR 1 = 0
/
DELETE FROM "APP"."posting_B" WHERE ("ID") IN (SELECT "ID" FROM "APP"."posting_S" s)
/
INSERT INTO "APP"."posting_B" ("ID", "AMOUNT") SELECT t."ID", t."AMOUNT" FROM "APP"."posting_S" s JOIN "APP"."POSTING" t ON t."ID" = s."ID" WHERE t."ID" IS NOT NULL
/
DELETE FROM "APP"."posting_BC"
/
DELETE FROM "APP"."posting_BG"
/
INSERT INTO "APP"."posting_BC" ("ID", "AMOUNT", "SYNCH$NEW", "SYNCH$N") SELECT s."ID", s."AMOUNT", CASE WHEN t."ID" IS NULL THEN 1 ELSE 0 END, ROWNUM FROM "APP"."posting_B" s LEFT JOIN "APP"."POSTING" t ON t."ID" = s."ID" AND t."ID" IS NOT NULL WHERE t."ID" IS NULL OR DECODE(t."AMOUNT", s."AMOUNT", 0, 1) = 1
/
INSERT INTO "APP"."posting_BG" ("ID", "SYNCH$N") SELECT t."ID", ROWNUM FROM "APP"."POSTING" t WHERE (NOT EXISTS (SELECT 1 FROM "APP"."posting_B" x WHERE x."ID" = t."ID")) AND (t."ID" IS NOT NULL)
/
SELECT "APP"."ISEQ$$_1".NEXTVAL FROM dual
/
SELECT MAX("ID") AS "$1" FROM "APP"."POSTING" WHERE "ID" BETWEEN 2 AND 9999999999999999999999999999
/
DECLARE n NUMBER; BEGIN FOR i IN 1 .. 9 LOOP n := "APP"."ISEQ$$_1".NEXTVAL; END LOOP; END;
/
SELECT "APP"."ISEQ$$_1".NEXTVAL FROM dual
/
SELECT MAX("ID") AS "$1" FROM "APP"."VOUCHER" WHERE "ID" BETWEEN 2 AND 9999999999999999999999999999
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
DROP TABLE "APP"."posting_S" PURGE
/
-- in a second session
DROP TABLE "APP"."voucher_S" PURGE
/
-- in a second session
DROP TABLE "APP"."posting_C" PURGE
/
-- in a second session
DROP TABLE "APP"."voucher_C" PURGE
/
-- in a second session
DROP TABLE "APP"."posting_B" PURGE
/
-- in a second session
DROP TABLE "APP"."posting_BC" PURGE
/
-- in a second session
DROP TABLE "APP"."posting_BG" PURGE
/
