import { causeRule } from "../check/cause-rule.js";

export default causeRule("selector-matches-no-node");
