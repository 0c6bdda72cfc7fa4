package ids

import (
	"strings"

	"github.com/google/uuid"
)

const gatewayPrefix = "gateway-"

// NewGatewayKey makes up the key of a call through the gateway, whose agent chooses none.
func NewGatewayKey() string { return gatewayPrefix + New() }

// IsGatewayKey reports whether a key has the shape that NewGatewayKey gives. Such a key tells a person nothing.
func IsGatewayKey(key string) bool {
	id, found := strings.CutPrefix(key, gatewayPrefix)
	return found && uuid.Validate(id) == nil
}
