import { causeRule } from "../check/cause-rule.js";

export default causeRule("anti-affinity-blocks");
