package bucket

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/minio/minio-go/v7/pkg/credentials"
	"gopkg.in/ini.v1"
)

// instanceRoleVariable allows the look-up of credentials at the instance-metadata
// address. It is off by default, so that crumbs calls no address that nobody named.
const instanceRoleVariable = "CRUMBS_AWS_INSTANCE_ROLE"

// profile is the chosen section of the AWS config and credentials files.
type profile map[string]string

func loadProfile() (profile, error) {
	name := cmp.Or(os.Getenv("AWS_PROFILE"), "default")
	p, found := profile{}, false
	for _, file := range []struct{ variable, base string }{{"AWS_CONFIG_FILE", "config"}, {"AWS_SHARED_CREDENTIALS_FILE", "credentials"}} {
		path := os.Getenv(file.variable)
		named := path != ""
		if home, err := os.UserHomeDir(); !named && err == nil {
			path = filepath.Join(home, ".aws", file.base)
		}
		text, err := os.ReadFile(path)
		// A container's HOME is often another user's.
		if errors.Is(err, fs.ErrNotExist) || !named && errors.Is(err, fs.ErrPermission) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("read the AWS settings: %w", err)
		}
		parsed, err := ini.Load(text)
		if err != nil { // the parser's own message could quote a key
			return nil, fmt.Errorf("%s is not a file of [profiles] with lines in the form key = value", path)
		}
		for _, title := range []string{name, "profile " + name} {
			if section, err := parsed.GetSection(title); err == nil {
				found = true
				for _, key := range section.Keys() {
					p[key.Name()] = key.Value()
				}
			}
		}
	}
	if !found && name != "default" {
		return nil, errors.New("AWS_PROFILE names a profile that is in neither the AWS config file nor the credentials file")
	}
	return p, nil
}

// get gives the first of the variables that is set, or else the profile's value.
func (p profile) get(key string, variables ...string) string {
	for _, variable := range variables {
		if value := strings.TrimSpace(os.Getenv(variable)); value != "" {
			return value
		}
	}
	return p[key]
}

func (p profile) region() string { return p.get("region", "AWS_REGION", "AWS_DEFAULT_REGION") }

// endpoint gives the address of a service, "S3" or "STS".
func (p profile) endpoint(service string) string {
	host := strings.ToLower(service) + ".amazonaws.com"
	if region := p.region(); strings.HasPrefix(region, "cn-") {
		host = strings.ToLower(service) + "." + region + ".amazonaws.com.cn"
	} else if region != "" {
		host = strings.ToLower(service) + "." + region + ".amazonaws.com"
	}
	return cmp.Or(p.get("endpoint_url", "AWS_ENDPOINT_URL_"+service, "AWS_ENDPOINT_URL"), "https://"+host)
}

// provider chooses one origin of credentials, and names it for messages. If that
// one fails no other is tried, so that crumbs never acts as someone else.
func (p profile) provider() (_ credentials.Provider, name string, _ error) {
	id, secret := p.get("", "AWS_ACCESS_KEY_ID"), p.get("", "AWS_SECRET_ACCESS_KEY")
	instanceRole, _ := strconv.ParseBool(os.Getenv(instanceRoleVariable))
	switch tokenFile := p.get("web_identity_token_file", "AWS_WEB_IDENTITY_TOKEN_FILE"); {
	case id != "" && secret != "":
		return &credentials.Static{Value: credentials.Value{
			AccessKeyID: id, SecretAccessKey: secret, SessionToken: p.get("", "AWS_SESSION_TOKEN"), SignerType: credentials.SignatureV4,
		}}, "AWS_ACCESS_KEY_ID", nil
	case id != "" || secret != "":
		return nil, "", errors.New("only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set; set both")
	case tokenFile != "":
		identity := &credentials.IAM{Endpoint: p.endpoint("STS")}
		identity.EKSIdentity.TokenFile, identity.EKSIdentity.RoleARN = tokenFile, p.get("role_arn", "AWS_ROLE_ARN")
		identity.EKSIdentity.RoleSessionName = cmp.Or(p["role_session_name"], "crumbs")
		return identity, "the web identity (AWS_WEB_IDENTITY_TOKEN_FILE, AWS_ROLE_ARN)", nil
	case p["role_arn"] != "":
		return nil, "", errors.New("the AWS profile assumes a role with another profile's keys, which crumbs does not do; " +
			"use a profile with credential_process = aws configure export-credentials --profile NAME")
	case cmp.Or(p["aws_access_key_id"], p["credential_process"], p["sso_role_name"]) != "":
		return &credentials.FileAWSCredentials{}, "the AWS profile", nil
	case p.get("", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI") != "":
		return &credentials.IAM{}, "the container's role", nil
	case instanceRole:
		return &credentials.IAM{}, "the instance's role", nil
	}
	return nil, "", errors.New("there are no credentials for the bucket; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, AWS_PROFILE or " +
		"AWS_WEB_IDENTITY_TOKEN_FILE, or " + instanceRoleVariable + "=true for an EC2 instance's role")
}
