"""IPAddresses: one for each cluster IP that is in use. As `pkg/registry/networking/ipaddress`."""

from fakecluster.apiserver.kinds.shared import require_matching
from fakecluster.apiserver.kinds.strategy import Strategy
from fakecluster.validation import addresses, names
from fakecluster.validation.field import Field
from schedcore.model.objects import Obj


class IPAddress(Strategy):
    name_rule = staticmethod(addresses.strict_ip)

    def validate(self, obj: Field) -> None:
        parent = obj["spec"]["parentRef"]
        if not parent.is_set:
            parent.missing()
            return
        for name in ("resource", "name"):
            require_matching(parent[name], names.path_segment)
        for name, grammar in (("group", names.subdomain), ("namespace", names.path_segment)):
            if parent[name]:
                parent[name].matches(grammar)

    def validate_update(self, obj: Field, old: Obj, subresource: str) -> None:
        self.validate(obj)
        obj["spec"]["parentRef"].immutable(old["spec"]["parentRef"])
