package exact

import (
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testsite"
)

func testModifyKeepsEmojiLabels(t *testing.T, e *testdb.Engine) {
	const options = " CHARSET utf8mb4 COLLATE utf8mb4_bin"
	p := newPair(t, e, e)
	p.target.Exec("CREATE TABLE post (id int PRIMARY KEY, mood enum('a', '😀', 'why?') NOT NULL DEFAULT '😀', tags set('a', 'x😁'))" + options)
	p.sendChanges("CREATE TABLE post (id int PRIMARY KEY, mood enum('a') NOT NULL, tags set('a'))" + options + "; INSERT INTO post VALUES (1, 'a', 'a')")
	p.sendChanges("ALTER TABLE post MODIFY mood enum('a', 'b') NOT NULL, MODIFY tags set('a', 'b'); INSERT INTO post VALUES (2, 'b', 'b')")
	p.target.Exec("INSERT INTO post (id, tags) VALUES (3, 'x😁'); INSERT INTO post VALUES (4, 'why?', 'a')")
	p.target.WantQuery("SELECT mood, tags FROM post ORDER BY id", "a|a", "b|b", "😀|x😁", "why?|a")
}

func testEmojiLabelsOfSender(t *testing.T, e *testdb.Engine) {
	p := newPair(t, e, e)
	if e == testdb.MySQL { // its read-only transaction cannot read such labels
		p.hq.Configure(testsite.Feed + "table.post.types.mood = 'text'")
	}
	p.sendChanges("CREATE TABLE post (id int PRIMARY KEY, mood enum('a', '😀', '😁')) CHARSET utf8mb4 COLLATE utf8mb4_bin; INSERT INTO post VALUES (1, '😁')")
	p.requireEqual("SELECT HEX(mood) FROM post")
}
