// Package hostile tests files that are damaged, forged by a trusted site, or very large. SYNCH_SOAK=1 adds the large ones, and more damage.
package hostile
