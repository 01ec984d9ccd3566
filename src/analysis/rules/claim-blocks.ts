import { causeRule } from "../check/cause-rule.js";

export default causeRule("claim-blocks");
