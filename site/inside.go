package site

import (
	"context"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/internal/backstage"
	"github.com/synch4go/synch/schema"
)

// inside is a site with the methods of [backstage.Site], which are no part of the API.
type inside struct{ *Site }

func (s *Site) inside() inside { return inside{s} }

func init() {
	backstage.Of = func(site backstage.Public) backstage.Site { return site.(interface{ inside() inside }).inside() }
}

func (s inside) ShareBy(offer backstage.Offer) { s.offer = offer }

func (s inside) ListAcceptGroups(site string) []string { return s.Config.listAcceptGroups(site) }

func (s inside) Catalog(ctx context.Context) (catalog *schema.Catalog, err error) {
	err = s.withDatabase(ctx, engine.Pretend, func(db engine.Conn) (err error) {
		catalog, err = db.Catalog(ctx)
		return err
	})
	return catalog, err
}
