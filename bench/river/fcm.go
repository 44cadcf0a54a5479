package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"log"
	"net"
	"net/http"
	"net/url"
	"os"

	firebase "firebase.google.com/go/v4"
	"firebase.google.com/go/v4/messaging"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/jwt"
	"google.golang.org/api/option"
)

// FCM allows 100.
const streamsPerConnection = 90

func onLoopback(address string) string {
	if !net.ParseIP(must(url.Parse(address)).Hostname()).IsLoopback() {
		log.Fatalf("%q is not on loopback; this program is for the emulator alone", address)
	}
	return address
}

func newConnection() *http.Transport {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(must(os.ReadFile(*caFile)))
	return &http.Transport{
		TLSClientConfig:    &tls.Config{RootCAs: roots},
		ForceAttemptHTTP2:  true,
		MaxConnsPerHost:    1,
		DisableCompression: true,
	}
}

type request struct {
	message *messaging.Message
	result  chan error
}

// streams are goroutines that last. River starts a new one for each job, and growing its stack
// to the SDK's depth would take a tenth of this program's time.
type streams chan request

func (s streams) send(message *messaging.Message) error {
	result := make(chan error, 1)
	s <- request{message, result}
	return <-result
}

func (s streams) serve(ctx context.Context, client *messaging.Client) {
	for request := range s {
		_, err := client.Send(ctx, request.message)
		request.result <- err
	}
}

// openStreams starts one for each worker. The SDK gets our HTTP client and endpoint, and no
// authentication of its own, so it never looks for Google.
func openStreams(ctx context.Context) streams {
	var key map[string]string
	check(json.Unmarshal(must(os.ReadFile(*credentials)), &key))
	account := jwt.Config{
		Email:        key["client_email"],
		PrivateKey:   []byte(key["private_key"]),
		PrivateKeyID: key["private_key_id"],
		TokenURL:     onLoopback(key["token_uri"]),
		Scopes:       []string{"https://www.googleapis.com/auth/firebase.messaging"},
	}
	accessTokens := account.TokenSource(
		context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Transport: newConnection()}))
	log.Printf("the access token has %d characters", len(must(accessTokens.Token()).AccessToken))

	opened := make(streams)
	var client *messaging.Client
	for stream := range *workers {
		if stream%streamsPerConnection == 0 {
			transport := &oauth2.Transport{Source: accessTokens, Base: newConnection()}
			app := must(firebase.NewApp(ctx, &firebase.Config{ProjectID: key["project_id"]},
				option.WithHTTPClient(&http.Client{Transport: transport}),
				option.WithEndpoint(onLoopback(*fcmURL)+"/v1"),
				option.WithoutAuthentication()))
			client = must(app.Messaging(ctx))
		}
		go opened.serve(ctx, client)
	}
	return opened
}
