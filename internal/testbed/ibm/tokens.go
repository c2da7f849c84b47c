package ibm

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"time"
)

type token struct{ expiry time.Time }

func (c *Cloud) liveKey(value string) *apiKey {
	return find(c.keys, func(k *apiKey) bool { return k.value == value && !k.Disabled })
}

func (c *Cloud) issueToken(r *http.Request) reply {
	key := c.liveKey(r.PostFormValue("apikey"))
	if key == nil || r.PostFormValue("grant_type") != "urn:ibm:params:oauth:grant-type:apikey" {
		return reply{status: http.StatusBadRequest, body: object{"errorCode": "BXNIM0415E", "errorMessage": "no such key: " + r.PostFormValue("apikey")}}
	}
	expiry := time.Now().Add(c.quirks.TokenLifetime)
	claims, _ := json.Marshal(object{"iam_id": key.IAMID, "account": object{"bss": c.AccountID}, "exp": expiry.Unix()})
	text := "e30." + base64.RawURLEncoding.EncodeToString(claims) + "." + rand.Text()
	c.tokens[text] = token{expiry}
	return reply{status: http.StatusOK, body: object{
		"access_token": text, "refresh_token": "not_supported", "token_type": "Bearer",
		"expires_in": int(c.quirks.TokenLifetime.Seconds()), "expiration": expiry.Unix(),
	}}
}
