import { causeRule } from "../check/cause-rule.js";

export default causeRule("min-domains-unreachable");
