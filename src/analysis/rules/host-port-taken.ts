import { causeRule } from "../check/cause-rule.js";

export default causeRule("host-port-taken");
