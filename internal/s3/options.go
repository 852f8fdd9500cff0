package s3

import (
	"cmp"
	"errors"
	"net/url"
	"os"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"streamsql/internal/option"
	"streamsql/internal/sqlerr"
)

var (
	endpoint     = option.New("s3.endpoint", "URL", "The service, if it is not Amazon's. Unset, it is `AWS_ENDPOINT_URL_S3` or `AWS_ENDPOINT_URL`.", parseEndpoint)
	region       = option.String("s3.region", "The bucket's region. Unset, it is `AWS_REGION` or `AWS_DEFAULT_REGION`, or else the service is asked.")
	accessKey    = option.String("s3.access-key", "The ID of the key. Unset, the key is `AWS_ACCESS_KEY_ID`, `AWS_SECRET_ACCESS_KEY` and `AWS_SESSION_TOKEN`.")
	secretKey    = option.String("s3.secret-key", "The secret of that key.").Secret()
	sessionToken = option.String("s3.session-token", "The token of a temporary key.").Secret()
	pathStyle    = option.Bool("s3.path.style.access", "Name the bucket in the path, and not in the host. Unset, that is so for any service but the large clouds'.")

	// Options say where the service is and how to log in.
	Options = option.Set{endpoint, region, accessKey, secretKey, sessionToken, pathStyle}
)

func parseEndpoint(text string) (*url.URL, error) {
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	u, err := url.Parse(strings.TrimSuffix(text, "/"))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || u.Path+u.RawQuery != "" {
		return nil, errors.New("expected http://host:port or https://host:port")
	}
	return u, nil
}

// attempts is how often a request is tried before the caller hears of a failure.
const attempts = 3

// newClient takes credentials from options or the environment, and from nowhere else. Without any, requests are not signed.
func newClient(values option.Values) (_ *minio.Client, err error) {
	id, secret, token := accessKey.Get(values), secretKey.Get(values), sessionToken.Get(values)
	if (id == "") != (secret == "") || id == "" && token != "" {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "a key needs both of the options %q and %q", accessKey.Key(), secretKey.Key())
	} else if id == "" {
		id, secret, token = os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY"), os.Getenv("AWS_SESSION_TOKEN")
	}
	service := endpoint.Get(values)
	if service == nil {
		if service, err = parseEndpoint(cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), "s3.amazonaws.com")); err != nil {
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, "invalid S3 endpoint in the server's environment: %w", err)
		}
	}
	settings := minio.Options{
		Creds: credentials.NewStaticV4(id, secret, token), Secure: service.Scheme == "https", MaxRetries: attempts,
		Region: cmp.Or(region.Get(values), os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")),
	}
	if settings.Transport, err = transport(); err != nil {
		return nil, err
	}
	if pathStyle.Get(values) {
		settings.BucketLookup = minio.BucketLookupPath
	} else if pathStyle.IsSet(values) {
		settings.BucketLookup = minio.BucketLookupDNS
	}
	client, err := minio.New(service.Host, &settings)
	if err != nil {
		return nil, endpoint.Invalid("%v", err)
	}
	return client, nil
}
