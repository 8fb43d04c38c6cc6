package bus

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/nats-io/nkeys"

	"github.com/rdmawatch/rdmawatch/internal/testkit"
)

func TestCredentialsFileIsReadHoweverItWasSaved(t *testing.T) {
	t.Parallel()
	b, _ := newGuardedBus(t)
	good := b.creds["good"]
	text := string(good.Encode())
	if pair, err := nkeys.ParseDecoratedUserNKey([]byte(text)); err != nil {
		t.Errorf("NATS' own reader: %v", err)
	} else if key, _ := pair.PublicKey(); key != good.Key {
		t.Errorf("NATS' own reader finds the key %s", key)
	}
	for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), strings.ReplaceAll(text, "\n", " \t\n  ")} {
		creds, err := ReadCreds(testkit.Write(t, b.dir+"/saved", saved))
		if err != nil || creds.Identity != good.Identity || creds.Cluster != "c" {
			t.Errorf("%q gives %+v, %v", saved, creds.Identity, err)
		}
	}
	for damaged, want := range map[string]string{
		text[:strings.Index(text, good.seed)+20]:         "neither a whole NKey seed",
		text + "-----BEGIN CERTIFICATE-----\nMIIBpTCCAU": "certificate in",
		"\n": "is empty",
	} {
		if _, err := ReadCreds(testkit.Write(t, b.dir+"/saved", damaged)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), good.seed[:20]) {
			t.Errorf("%q gives %v, want %s", damaged, err, want)
		}
	}
	if _, err := ReadCreds(b.dir + "/absent"); !errors.Is(err, os.ErrNotExist) {
		t.Error(err)
	}
}
