package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"github.com/rdmawatch/rdmawatch/internal/testkit"
)

// startConfiguredNATS runs a server from the text of a configuration file, which lies in the cluster's directory.
func (c *cluster) startConfiguredNATS(config string) *server.Server {
	c.t.Helper()
	options, err := server.ProcessConfigFile(testkit.Write(c.t, c.dir+"/nats.conf",
		fmt.Sprintf("listen: \"127.0.0.1:-1\"\njetstream {store_dir: %q}\n%s", c.t.TempDir(), config)))
	testkit.Must(c.t, err)
	options.NoSigs = true
	s, err := server.NewServer(options)
	testkit.Must(c.t, err)
	s.Start()
	c.t.Cleanup(func() { s.Shutdown(); s.WaitForShutdown() })
	testkit.Eventually(c.t, "NATS", func() bool { return s.ReadyForConnections(time.Second) })
	return s
}

// natsTLS returns a server's tls block, with a certificate from the cluster's authority.
func (c *cluster) natsTLS(more string) string {
	c.ask("certs", "create")
	c.ask("certs", "issue", "nats1", "--out", c.dir+"/nats1")
	return fmt.Sprintf("tls {cert_file: \"%s/server.pem\", key_file: \"%[1]s/server.key\", ca_file: \"%[1]s/ca.pem\"\n%s}\n", c.dir+"/nats1", more)
}

func TestExternalNATSWithEnrolledKeysForTwoClusters(t *testing.T) {
	t.Parallel()
	orion, vega := newCluster(t, "cluster: orion\n"), newCluster(t, "cluster: vega\n")
	config := orion.natsTLS("") + "accounts {\n"
	clusters := map[string]*cluster{"orion": orion, "vega": vega}
	writeUsers := func(name string) {
		testkit.Write(t, orion.dir+"/"+name+".conf", clusters[name].ask("credentials", "nats-users", "--cluster", name))
	}
	for name, c := range clusters {
		c.enroll("--tls-ca", orion.dir+"/nats1/ca.pem", "--analyzer", "head")
		c.enroll("--tls-ca", orion.dir+"/nats1/ca.pem", name+"1")
		writeUsers(name)
		config += fmt.Sprintf("%s {\njetstream: enabled\ninclude %[1]s.conf\n}\n", name)
	}
	broker := orion.startConfiguredNATS(config + "}")
	url := broker.ClientURL()
	orion.mustRefuse("this is an agent's credential", "analyzer", "--nats", url, "--creds", orion.dir+"/creds/orion1.creds")
	var processes []*testkit.Process
	for name, c := range clusters {
		processes = append(processes, c.startAnalyzer("--nats", url, "--creds", c.dir+"/creds/head.creds"))
		agent := c.addNode(name+"1", 1).startAgent("--nats", url, "--creds", c.dir+"/creds/"+name+"1.creds")
		c.awaitPorts(1)
		c.ask("silence", "add", "--hosts", name+"1", "--for", "1h", "--comment", "a test")
		if processes = append(processes, agent); c == vega {
			c.ask("credentials", "revoke", "vega1")
			writeUsers(name)
			testkit.Must(t, broker.Reload())
			agent.Await(refusedByServer)
		}
	}
	for _, p := range processes {
		if strings.Contains(strings.ToLower(p.Output.String()), "permissions violation") {
			t.Errorf("%v lacks a permission", p.Args)
		}
	}
}

type natsKey struct {
	nkeys.KeyPair
	public, seed string
}

func newNATSKey(t *testing.T, prefix nkeys.PrefixByte) natsKey {
	pair, err := nkeys.CreatePair(prefix)
	testkit.Must(t, err)
	public, _ := pair.PublicKey()
	seed, _ := pair.Seed()
	return natsKey{pair, public, string(seed)}
}

// operatorMode returns a server's configuration, and a user's credentials file.
func operatorMode(t *testing.T) (config, creds string) {
	operator, user := newNATSKey(t, nkeys.PrefixByteOperator), newNATSKey(t, nkeys.PrefixByteUser)
	system, account := newNATSKey(t, nkeys.PrefixByteAccount), newNATSKey(t, nkeys.PrefixByteAccount)
	sign := func(claims jwt.Claims, signer natsKey) string {
		token, err := claims.Encode(signer.KeyPair)
		testkit.Must(t, err)
		return token
	}
	claims := jwt.NewAccountClaims(account.public)
	claims.Limits.JetStreamLimits = jwt.JetStreamLimits{DiskStorage: -1, MemoryStorage: -1, Streams: -1, Consumer: -1}
	file, err := jwt.FormatUserConfig(sign(jwt.NewUserClaims(user.public), account), []byte(user.seed))
	testkit.Must(t, err)
	return fmt.Sprintf("operator: %q\nsystem_account: %q\nresolver: MEMORY\nresolver_preload {%[2]s: %[3]q, %s: %q}",
		sign(jwt.NewOperatorClaims(operator.public), operator), system.public, sign(jwt.NewAccountClaims(system.public), operator),
		account.public, sign(claims, operator)), string(file)
}

func TestExternalNATSTakesEachKindOfCredential(t *testing.T) {
	t.Parallel()
	credsFlag := func(c *cluster, content string) []string {
		return []string{"--creds", testkit.Write(c.t, c.dir+"/user.creds", strings.ReplaceAll(content, "\n", "\r\n"))}
	}
	for name, prepare := range map[string]func(c *cluster) (config string, flags []string){
		"creds file": func(c *cluster) (string, []string) {
			config, creds := operatorMode(c.t)
			return config, credsFlag(c, creds)
		},
		"NKey": func(c *cluster) (string, []string) {
			key := newNATSKey(c.t, nkeys.PrefixByteUser)
			return "authorization {users: [{nkey: " + key.public + "}]}", credsFlag(c, key.seed+"\n")
		},
		"password": func(c *cluster) (string, []string) {
			return `authorization {user: site, password: "s3:cret"}`, credsFlag(c, "site:s3:cret\n")
		},
		"mutual TLS": func(c *cluster) (string, []string) {
			config := c.natsTLS("verify_and_map: true") + `authorization {users: [{user: "client"}]}`
			c.ask("certs", "issue", "client", "--out", c.dir+"/client")
			return config, []string{"--tls-ca", c.dir + "/client/ca.pem", "--tls-cert", c.dir + "/client/server.pem", "--tls-key", c.dir + "/client/server.key"}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, "")
			config, flags := prepare(c)
			without := []string{"--nats", c.startConfiguredNATS(config).ClientURL()}
			c.startAnalyzer(append(without, flags...)...)
			c.addNode("n1", 1).startAgent(append(without, flags...)...)
			if flags[0] == "--tls-ca" {
				without = append(without, flags[:2]...)
			}
			c.addNode("n2", 2).startAgent(without...).Await("NATS is not usable")
			c.awaitPorts(1)
		})
	}
}
